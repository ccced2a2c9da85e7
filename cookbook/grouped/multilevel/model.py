"""What the recipes' multilevel models share: the linear predictor, and the step.

    predictor_i = effect[group_i] + x_i slopes
    effect_j    ~ Normal(intercept + context_j gamma, sd sigma0)

`context` describes each group's case mix. Without it, the slopes would also be fitted to the
differences between groups, and a good hospital with sicker patients would make sickness look
harmless. With it they come from comparisons within groups, as in Mundlak's model.
It stays part of the group's effect, and is not adjusted away.
"""

from typing import cast

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from cookbook.errors import InputError
from cookbook.gibbs import Hamiltonian
from cookbook.grouped.families import Normal
from cookbook.grouped.multilevel.design import Design
from cookbook.grouped.multilevel.terms import gram, rotated


def linear_predictor(
    design: Design,
    intercept: pt.TensorVariable,
    sigma0: pt.TensorVariable,
    rows: Design | None = None,
    unit: float = 1.0,
) -> pt.TensorVariable:
    """Add the effects and slopes to the current model, and return the predictor of each row.

    `rows` are the design's own unless given. `unit` is what 1 in the predictor stands for.
    The model also gets ``spread``, the sd of the effects, and each ``coefficient`` in the data's
    units.
    """
    rows, centre, variance = rows or design, intercept, sigma0**2
    if directions := design.between.context.shape[1]:
        pm.modelcontext(None).add_coord("direction", range(directions))
        context = pm.Data("context", design.between.context, dims=("group", "direction"))
        gamma = pm.Normal("gamma", 0, 1, dims="direction")
        centre, variance = intercept + context @ gamma, variance + (gamma**2).sum()
    pm.Deterministic("spread", unit * pt.sqrt(variance))
    effect = pm.Normal("effect", centre, sigma0, dims="group")
    predictor = effect[pm.Data("member", rows.group, dims="row")]
    if not len(design.terms):
        return predictor
    slopes = pm.Normal("slopes", 0, 2.5, dims="term")
    scale = pm.Data("scale", design.terms["scale"].to_numpy(), dims="term")
    pm.Deterministic("coefficient", unit * slopes / scale, dims="term")
    if rows.remainder:
        offset, x, y = map(pm.Data, ("offset", "dx", "dy"), rows.remainder)
        pm.Normal("within", x @ slopes, 1, observed=y)
        predictor += offset
    return predictor + pm.Data("x", rows.x, dims=("row", "term")) @ slopes


def row_variance(design: Design, sigma_row: pt.TensorVariable) -> pt.TensorVariable:
    """Each row's own variance on the link scale.

    It never falls below a ten-thousandth of the variance from chance. Nearer to 0, rounding in the
    likelihood makes false peaks that can trap a chain.
    """
    least = pm.Data("least", 1e-4 / (design.outcome.mean() + 1))
    return sigma_row**2 * pm.Data("share", design.share, dims="row") + least


def within_groups(design: Design, unit: float) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Normal rows about their groups' means, rotated into one row for each slope and a residual.

    The new rows `x` and `y`, the residual sum of squares and its degrees of freedom have exactly
    the likelihood of the old. The values are measured in this `unit`.
    """
    groups = design.by_group()
    deviations = np.column_stack([design.x, design.outcome])
    for column, means in zip(deviations.T, [*groups.x.T, groups.outcome], strict=True):
        column -= means[design.group]
    products = gram(deviations, design.size)
    x, y = rotated(products[:-1, :-1], products[-1, :-1], 1e-12 * design.size.sum())
    totals = cast(Normal, design.totals)
    total, freedom = totals.squares.sum(), totals.freedom.sum() - len(y)
    if freedom < 1 or total - y @ y <= 1e-10 * total:
        raise InputError(
            "the covariates leave no variation within the groups; use more rows, or leave out of "
            "--adjust any column that gives the value away"
        )
    return x, y / unit, (total - y @ y) / unit**2, freedom


def is_multilevel(model: pm.Model) -> bool:
    """Whether `linear_predictor` made it."""
    return "member" in model.named_vars


def gradient_steps(model: pm.Model) -> list[Hamiltonian]:
    """One step for everything, since effects, slopes and their spread all pin each other down."""
    return [Hamiltonian(model.free_RVs, model=model)]
