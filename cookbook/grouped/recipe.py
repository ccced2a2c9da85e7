"""What the hierarchical recipes share: from data and priors to a fit."""

import json
import logging
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from importlib.metadata import entry_points
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
from xarray import DataTree

from cookbook import gibbs
from cookbook.errors import InputError
from cookbook.gibbs.convergence import Verdict
from cookbook.grouped.family import Family
from cookbook.grouped.multilevel import Design, gradient_steps, variation
from cookbook.grouped.multilevel.equivalent import judged
from cookbook.grouped.multilevel.remarks import remarks
from cookbook.grouped.priors import Constants
from cookbook.grouped.recording import record_data, record_method
from cookbook.grouped.sampling import DRAWS, draw
from cookbook.grouped.verdict import judge_groups
from cookbook.tables import Roles, Source, read
from cookbook.tables.cells import texts
from cookbook.tables.covariates import check_expected
from cookbook.tables.request import keywords, with_keywords
from cookbook.tables.roles import noun

SAMPLERS = ("lecture", "collapsed", "hamiltonian", "nuts")
DRIVERS = ("compiled", "pymc")

PriorChoice = str | Constants | None

RECIPES: dict[str, "Recipe"] = {}  # Every `Recipe` that has been defined, by name.


class Slide(NamedTuple):
    """A posterior summary as the lecture's slide prints it, and what is wrong with it."""

    lower: float
    median: float
    upper: float
    erratum: str


@dataclass(frozen=True)
class Recipe:
    """One hierarchical model. Making one also lets reports find it by its name.

    Attributes
    ----------
    build
        Makes the PyMC model from tidy data and prior constants, or None for the weak priors.
    effect_step
        The conjugate step of the groups' effects, which the collapsed sampler integrates out.
    steps
        Makes the lecture's steps for a model.
    lecture_draws
        Enough draws a chain for that sweep to give 2,000 effective draws of every parameter.
    multilevel
        Makes the PyMC model for rows with covariates, or counts that vary by more than chance.
    forms
        The recipes that take over when the data have a column for "se" or "expected".
    """

    name: str
    roles: Roles
    family: type[Family]
    constants: type[Constants]
    build: Callable[[pd.DataFrame, Any], pm.Model]
    effect_step: Callable[[pm.Model], gibbs.Conjugate]
    steps: Callable[[pm.Model], list[Any]]
    lecture_draws: int
    slide: Mapping[str, Slide] = field(default_factory=dict)
    multilevel: Callable[[Design], pm.Model] | None = None
    forms: Mapping[str, "Recipe"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        RECIPES[self.name] = self

    @cached_property
    def _lecture(self) -> pd.DataFrame:
        data = read(str(files("cookbook_data") / f"{self.name}.csv"), self.roles)
        data.attrs["lecture"] = True
        return data

    def is_lectures(self, groups: Family) -> bool:
        """Whether these are the groups of the lecture's data, which are public."""
        if not files("cookbook_data").joinpath(f"{self.name}.csv").is_file():
            return False
        outcomes = self._lecture.groupby("group")[self.roles.options[-1]].mean()
        return groups.labels.equals(outcomes.index.astype(str)) and np.allclose(
            groups.observed, outcomes
        )

    def load(self, source: Source | None = None, **columns: Any) -> pd.DataFrame:
        """The lecture's data, or a user's file or DataFrame, validated.

        The result's columns are named by their role. `columns` are the command's options for
        reading a table, such as ``group="ward"``, ``adjust=["age", "sex"]`` or ``sheet="2024"``.
        """
        try:
            return self.read(source, **columns)
        except InputError as error:
            error.args = (with_keywords(str(error), [*keywords(self.roles), *self.forms]),)
            raise

    def read(self, source: Source | None = None, **columns: Any) -> pd.DataFrame:
        """`load` for the command, whose refusals name options and not keywords."""
        roles, source = self.roles, self._lecture.copy() if source is None else source
        expected = columns.pop("expected", None) if "expected" in self.forms else None
        known = isinstance(source, pd.DataFrame) and source.attrs.get("expected", False)
        form = self.forms.get("expected", self) if expected is not None or known else self
        if expected is not None:  # They are the exposure, and no other size is needed.
            sizes = [name for name in texts(columns.pop(roles.options[1], None)) if name != "1"]
            columns |= {"exposure": expected, "ignore": texts(columns.get("ignore")) + sizes}
        varies = partial(variation.varies, form.family) if form.multilevel else None
        data = read(source, form.roles, varies, **columns)
        if expected is not None:
            check_expected(data)
        if expected is not None or noun(data.attrs["names"].get("exposure", "")) == "expected":
            data.attrs["expected"] = True
        # pandas carries attrs through edits, and edited data is no longer the lecture's.
        data.attrs["lecture"] = bool(data.attrs.get("lecture")) and data.equals(self._lecture)
        return data

    def form(self, data: pd.DataFrame) -> "Recipe":
        """The recipe that fits these tidy data: this one, or one of its `forms`."""
        given = [*data.attrs["names"], *data.attrs]
        return next((form for role, form in self.forms.items() if role in given), self)

    def model(
        self, data: Source | None = None, priors: PriorChoice = None, **columns: Any
    ) -> pm.Model:
        """The PyMC model. `priors` is as in `fit`, and `columns` are as in `load`."""
        data = self.load(data, **columns)
        form = self.form(data)
        return form._model(data, form._constants(data, priors))[0]

    def exact(
        self,
        data: Source | None = None,
        *,
        priors: PriorChoice = None,
        groups: Sequence[str] | None = None,
        **columns: Any,
    ) -> pd.DataFrame:
        """The posterior by quadrature: mean, sd, median and 95% limits of every parameter.

        `groups` limits the table to some labels. A moment that does not exist is NaN.
        """
        tidy = self.load(data, **columns)
        form = self.form(tidy)
        if tidy.attrs.get("adjust"):
            raise InputError("a model with covariates has no exact answer; use fit().")
        model, _ = form._model(tidy, form._constants(tidy, priors), "collapsed")
        if (posterior := form.family.from_frame(tidy).quadrature(model)) is None:
            raise InputError(f"{self.name} has no exact answer; use fit().")
        return posterior.parameters(groups)

    def collapsed(self, model: pm.Model) -> list[gibbs.Collapsed]:
        """One step: all the hyperparameters, with the groups' effects integrated out."""
        over = self.effect_step(model)
        return [gibbs.Collapsed([rv for rv in model.free_RVs if rv is not over.var], over)]

    def sample_hyperparameters(self, model: pm.Model) -> DataTree:
        """Draw the hyperparameters with a fixed seed, for a refit that has no quadrature."""
        options: dict[str, Any] = {"draws": DRAWS, "random_seed": 0, "progressbar": False}
        return gibbs.sample(self.collapsed(model), var_names=list(self.family.hyper), **options)

    def fit(
        self,
        data: Source | None = None,
        *,
        priors: PriorChoice = None,
        sampler: str | None = None,
        driver: str = "compiled",
        draws: int | None = None,
        tune: int | None = None,
        chains: int = 4,
        random_seed: Any = None,
        compute_convergence_checks: bool = True,
        **options: Any,
    ) -> DataTree:
        """Sample the posterior.

        Parameters
        ----------
        data : DataFrame or path, optional
            The lecture's by default.
        priors : "lecture", "weak" or the recipe's `Priors`, optional
            The lecture's for its own data; weak, with their scale from the data, for any other.
        sampler : "lecture", "collapsed", "hamiltonian" or "nuts", optional
            The lecture's steps for its own data and prior families, Hamiltonian for a multilevel
            model, and otherwise collapsed.
        driver : "compiled" or "pymc"
            Run the steps with `cookbook.sample` or with `pm.sample`.
        draws, tune, chains, random_seed, **options
            Passed to the driver, apart from the options of `load`, such as `adjust`. The default
            draws give about 2,000 effective draws or more.
        compute_convergence_checks : bool
            Judge the draws, store the verdict in ``attrs["converged"]`` and ``attrs["problems"]``,
            and log a warning if they have not converged.
        """
        reading = options.keys() & {*keywords(self.roles), *self.forms}
        tidy = self.load(data, **{name: options.pop(name) for name in reading})
        form = self.form(tidy)
        constants = form._constants(tidy, priors)
        _require("sampler", sampler or "collapsed", SAMPLERS)
        _require("driver", driver, DRIVERS)
        model, design = form._model(tidy, constants, sampler)
        usual = "lecture" if tidy.attrs["lecture"] and constants else "collapsed"
        sampler = sampler or ("hamiltonian" if design else usual)
        makers = {"lecture": form.steps, "collapsed": form.collapsed, "hamiltonian": gradient_steps}
        steps = makers[sampler](model) if sampler in makers else []
        seed = secrets.randbelow(2**31) if random_seed is None else random_seed
        options |= {"draws": draws, "tune": tune, "chains": chains, "random_seed": seed}
        length = form.lecture_draws if sampler == "lecture" else DRAWS
        result = draw(model, steps, driver, length, **options)

        named = "custom" if constants != form.constants() else "lecture"
        result.attrs |= {
            "recipe": form.name,
            "priors": named if constants else "weak",
            "constants": json.dumps(asdict(constants) if constants else {}),
            "sampler": sampler,
            "driver": driver if steps else "pymc",
        }
        record_method(result, model, steps, seed)
        family = record_data(result, form.family, tidy, design)
        verdict = Verdict.unchecked()
        if compute_convergence_checks:
            names = judged(form.family, result)
            verdict = judge_groups(result, names, None if design else family.quadrature(model))
            verdict.warn("Try more draws, or another sampler.")
        verdict.store(result)
        return result

    def _model(
        self, data: pd.DataFrame, constants: Constants | None, sampler: str | None = None
    ) -> tuple[pm.Model, Design | None]:
        """The model that the data call for, and its design if it is the multilevel one."""
        adjust, varied = data.attrs.get("adjust"), data.attrs.get("varied")
        lectures = constants is not None or sampler in ("lecture", "collapsed")
        if self.multilevel and (adjust or varied) and not lectures:
            design = Design.of(data, self.family)
            data.attrs["notes"] += remarks(design, adjust or [])
            return self.multilevel(design), design
        if adjust:
            raise InputError(
                "a model with covariates has weak priors, and the hamiltonian or nuts sampler; "
                "leave out the choice of priors and sampler."
            )
        if varied:
            logging.getLogger("cookbook").warning(
                "A group's rows vary by more than chance, and the lecture's model adds them up, so "
                "its intervals are too narrow. The default priors and sampler allow for it."
            )
            data = self.family.from_frame(data).to_frame()
        return self.build(data, constants), None

    def _constants(self, data: pd.DataFrame, priors: PriorChoice) -> Constants | None:
        if isinstance(priors, self.constants):
            return priors
        choice = ("lecture" if data.attrs["lecture"] else "weak") if priors is None else priors
        _require("priors", choice, ("lecture", "weak", f"{self.name}.Priors(...)"))
        return self.constants() if choice == "lecture" else None


def find_recipe(name: str, family: str) -> Recipe:
    """The form for this family of a recipe that is defined, or that a package declares."""
    if name not in RECIPES:
        for declared in entry_points(group="cookbook.recipes", name=name):
            declared.load()
    if name not in RECIPES:
        raise InputError(f"the recipe {name!r} made this fit; import the module that defines it")
    recipe = RECIPES[name]
    return next((form for form in recipe.forms.values() if form.family.name == family), recipe)


def _require(name: str, given: object, choices: Sequence[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {given!r}.")
