"""What the hierarchical recipes share: from data and priors to a fit."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import entry_points
from importlib.resources import files
from typing import Any, NamedTuple

import pandas as pd
import pymc as pm
from xarray import DataTree

from cookbook import gibbs
from cookbook.errors import InputError
from cookbook.gibbs.convergence import Verdict
from cookbook.gibbs.explanation import prior
from cookbook.grouped.arrays import require_room
from cookbook.grouped.family import Family
from cookbook.grouped.priors import Constants
from cookbook.grouped.pymc_driver import sample_with_pymc
from cookbook.grouped.verdict import judge_groups
from cookbook.tables import Roles, Source, read

SAMPLERS = ("lecture", "collapsed", "nuts")
DRIVERS = ("compiled", "pymc")

DRAWS = 2000
USUAL_VALUES = 240_000_000  # The default draws of all the groups' effects stay within this.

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

    def __post_init__(self) -> None:
        RECIPES[self.name] = self

    @cached_property
    def _lecture(self) -> pd.DataFrame:
        data = read(str(files("cookbook_data") / f"{self.name}.csv"), self.roles)
        data.attrs["lecture"] = True
        return data

    def load(self, source: Source | None = None, **columns: Any) -> pd.DataFrame:
        """The lecture's data, or a user's file or DataFrame, validated.

        The result's columns are named by their role. Where the header is ambiguous, `columns`
        names the column for a role. It may also hold `sheet`, `decimal` and `encoding`.
        """
        data = read(self._lecture.copy() if source is None else source, self.roles, **columns)
        # pandas carries attrs through edits, and edited data is no longer the lecture's.
        data.attrs["lecture"] = bool(data.attrs.get("lecture")) and data.equals(self._lecture)
        return data

    def model(self, data: Source | None = None, priors: PriorChoice = None) -> pm.Model:
        """The PyMC model. `priors` is as in `fit`."""
        data = self.load(data)
        return self.build(data, self._constants(data, priors))

    def exact(
        self,
        data: Source | None = None,
        *,
        priors: PriorChoice = None,
        groups: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """The posterior by quadrature: mean, sd, median and 95% limits of every parameter.

        `groups` limits the table to some labels. A moment that does not exist is NaN.
        """
        data = self.load(data)
        model = self.build(data, self._constants(data, priors))
        if (posterior := self.family.from_frame(data).quadrature(model)) is None:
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
        sampler : "lecture", "collapsed" or "nuts", optional
            The lecture's steps for its own data and prior families; otherwise collapsed.
        driver : "compiled" or "pymc"
            Run the steps with `cookbook.sample` or with `pm.sample`.
        draws, tune, chains, random_seed, **options
            Passed to the driver. The default draws give about 2,000 effective draws or more.
        compute_convergence_checks : bool
            Judge the draws, store the verdict in ``attrs["converged"]`` and ``attrs["problems"]``,
            and log a warning if they have not converged.
        """
        tidy = self.load(data)
        constants = self._constants(tidy, priors)
        sampler = sampler or ("lecture" if tidy.attrs["lecture"] and constants else "collapsed")
        _require("sampler", sampler, SAMPLERS)
        _require("driver", driver, DRIVERS)
        model = self.build(tidy, constants)
        make_steps = self.steps if sampler == "lecture" else self.collapsed
        steps = [] if sampler == "nuts" else make_steps(model)
        seed = secrets.randbelow(2**31) if random_seed is None else random_seed
        options |= {
            "draws": self._draws(draws, chains, sampler, len(tidy.group.cat.categories)),
            "tune": (200 if sampler == "collapsed" else 1000) if tune is None else tune,
            "chains": chains,
            "random_seed": seed,
            "model": model,
            "compute_convergence_checks": False,  # judged below, alike for every driver
        }
        if steps and driver == "compiled":
            result = gibbs.sample(steps, **options)
        else:
            driver = "pymc"
            how = {"step": steps} if steps else {"nuts_sampler": "pymc", "target_accept": 0.9}
            result = sample_with_pymc(how | options)

        dims = model.named_vars_to_dims
        hyper = [rv for rv in model.free_RVs if "group" not in dims.get(rv.name, ())]
        named = "custom" if constants != self.constants() else "lecture"
        result.attrs |= {
            "recipe": self.name,
            "family": self.family.name,
            "names": json.dumps(tidy.attrs["names"]),
            "notes": json.dumps(tidy.attrs["notes"]),
            "priors": named if constants else "weak",
            "constants": json.dumps(asdict(constants) if constants else {}),
            "priors_text": "\n".join(map(prior, hyper)),
            "steps_text": str(gibbs.explain(steps)) or "NUTS on all variables together",
            "sampler": sampler,
            "driver": driver,
            "seed": seed if isinstance(seed, int) and seed < 2**63 else str(seed),
            "tune": options["tune"],
        }
        verdict = Verdict.unchecked()
        if compute_convergence_checks:
            family = self.family.from_frame(tidy)
            verdict = judge_groups(result, family, family.quadrature(model))
            verdict.warn("Try more draws, or another sampler.")
        verdict.store(result)
        return result

    def _constants(self, data: pd.DataFrame, priors: PriorChoice) -> Constants | None:
        if isinstance(priors, self.constants):
            return priors
        choice = ("lecture" if data.attrs["lecture"] else "weak") if priors is None else priors
        _require("priors", choice, ("lecture", "weak", f"{self.name}.Priors(...)"))
        return self.constants() if choice == "lecture" else None

    def _draws(self, draws: int | None, chains: int, sampler: str, groups: int) -> int:
        if draws is None:
            usual = self.lecture_draws if sampler == "lecture" else DRAWS
            draws = max(min(usual, USUAL_VALUES // (max(chains, 1) * groups)), 1)
        require_room(chains, draws, groups)
        return draws


def find_recipe(name: str) -> Recipe:
    """The recipe of this name: one that is defined, or one that an installed package declares."""
    if name not in RECIPES:
        for declared in entry_points(group="cookbook.recipes", name=name):
            declared.load()
    if name not in RECIPES:
        raise InputError(f"the recipe {name!r} made this fit; import the module that defines it")
    return RECIPES[name]


def _require(name: str, given: object, choices: Sequence[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {given!r}.")
