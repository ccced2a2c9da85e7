"""What makes a list of moves a PyMC step method."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
import pymc as pm
from pymc.step_methods.compound import BlockedStep, CompoundStep
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import graph_inputs

from cookbook.gibbs.chain import Chain, Sweep
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.precision import in_double
from cookbook.gibbs.graphs.starts import Initvals, NoStartError
from cookbook.gibbs.moves.base import Move
from cookbook.gibbs.writing.notation import Text


class Step(BlockedStep):
    """A step that both `pm.sample` and `cookbook.sample` can run.

    It compiles nothing until it is run, and starts its tuning afresh with every chain.

    Attributes
    ----------
    ignoring : Forward step or None
        If given, this step sees the density with that one's variables integrated out. They are
        drawn afresh before any other step can read them.
    """

    ignoring: "Step | None" = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # PyMC's version splits the first argument into several steps.
        return object.__new__(cls)

    def __init__(self, rvs: Sequence[Variable], reason: str | None, model: pm.Model | None):
        self.model = pm.modelcontext(model).root  # a nested model lacks its parent's data
        self.rvs = [free_variable(self.model, rv) for rv in rvs]
        if not self.rvs:
            raise ValueError(f"{type(self).__name__} needs a variable to update.")
        self.vars = [self.model.rvs_to_values[rv] for rv in self.rvs]
        self.reason = reason
        self.stats_dtypes_shapes: dict[str, Any] = {
            name: (np.float64, []) for name in self.stat_names()
        }
        self._prepared: Prepared | None = None
        self._chain: Chain | None = None
        self._tune, self.rng = 0, np.random.default_rng()

    @abstractmethod
    def moves(self, joint: Joint) -> list[Move]:
        """What the step does in a sweep."""

    @abstractmethod
    def describe(self, notation: Text) -> list["Line"]:
        """What `explain` says of the step."""

    def view(self, joint: Joint) -> Joint:
        """The density that the step is to leave unchanged."""
        return joint.without(self.ignoring.rvs) if self.ignoring else joint

    def stat_names(self) -> list[str]:
        return []

    def verify(self, joint: Joint, *, check: bool | None = None) -> None:
        """Raise if the step is wrong for the model. `check` overrides the step's own setting."""

    def graphs(self) -> list[Variable]:
        """The expressions that the step reads. It is compiled again when their data change."""
        observed = [self.model.rvs_to_values[rv] for rv in self.model.observed_RVs]
        return [*self.model.named_vars.values(), *observed]

    @property
    def stats_dtypes(self) -> list[dict[str, Any]]:
        # The one thing that pm.sample always asks for before it forks, so a wrong conditional
        # is raised in the caller's process and the workers share one compile.
        with suppress(NoStartError):  # then it must wait for the chain's own start
            self._prepare()
        return [dict.fromkeys(self.stats_dtypes_shapes, np.float64)]

    @in_double
    def _prepare(self, initvals: Initvals | None = None) -> Sweep:
        graphs = self.graphs()
        data = [x for x in graph_inputs(graphs) if isinstance(x, SharedVariable)]
        reads = [*graphs, *(x.get_value(borrow=True) for x in data if hasattr(x, "dtype"))]
        if self._prepared is None or [*map(id, reads)] != [*map(id, self._prepared.reads)]:
            joint = Joint(self.model, initvals)
            sweep = Sweep(joint, verified_moves([self], joint))
            Chain(sweep, joint.example, np.random.default_rng(0)).begin(tune=0)  # compiles
            self._prepared = Prepared(sweep, reads)
        return self._prepared.sweep

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._tune, self._chain = tune, None

    def _begin(self, point: dict[str, np.ndarray]) -> Chain:
        start = {value: point[value.name] for value in self.model.value_vars}
        if invalid := [x.name for x in self.vars if not np.isfinite(start[x]).all()]:
            raise ValueError(f"The starting value of {', '.join(invalid)} is outside its support.")
        sweep = self._prepare({value.name: x for value, x in start.items()})
        chain = self._chain = Chain(sweep, start, self.rng)
        chain.begin(self._tune)
        state = chain.state
        self._reads = [(x.name, state[x]) for x in sweep.kernel.variables if x in start]
        self._writes = [(x.name, state[x]) for x in sweep.kernel.written if x in start]
        self._stats = [(name, state[x]) for m in sweep.moves for name, x in m.stats.items()]
        return chain

    def step(self, point: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], list[dict]]:
        chain = self._chain or self._begin(point)
        for name, array in self._reads:
            array[...] = point[name]
        chain.advance(1)
        point = point.copy()
        for name, array in self._writes:
            point[name] = array.copy()
        return point, [{name: array.item() for name, array in self._stats}]

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {}

    def __getstate__(self) -> dict[str, Any]:
        # Compiled code does not travel. A spawned worker loads it from the cache.
        return vars(self) | {"_prepared": None, "_chain": None}


class Line(NamedTuple):
    """One update, as `explain` shows it."""

    step: Any
    variables: str
    formula: str


class Prepared(NamedTuple):
    sweep: Sweep
    reads: list[Any]


def verified_moves(steps: Sequence[Step], joint: Joint, check: bool | None = None) -> list[Move]:
    """The moves of a sweep through the steps, once each step has been held to the model."""
    ordered: list[Step] = []
    for step, following in zip_longest(steps, steps[1:]):
        ordered.append(step)
        if step.ignoring and not (following and step.ignoring in (following, following.ignoring)):
            ordered.append(step.ignoring)
    for step in ordered:
        step.verify(step.view(joint), check=check)
    return [move for step in ordered for move in step.moves(step.view(joint))]


def free_variable(model: pm.Model, variable: Any) -> Variable:
    if isinstance(variable, Variable):
        rv = model.values_to_rvs.get(variable, variable)
        if rv in model.free_RVs:
            return rv
    names = ", ".join(rv.name for rv in model.free_RVs)
    given = getattr(variable, "name", None) or repr(variable)
    raise ValueError(
        f"{given} is not a free variable of this model. A step takes the variable itself, one "
        f"of: {names}."
    )


def require_continuous(rvs: Sequence[Variable]) -> None:
    if discrete := [rv.name for rv in rvs if not rv.dtype.startswith("float")]:
        raise ValueError(f"{', '.join(discrete)} is discrete: give it a step of its own.")


def flattened(steps: Any) -> list[Any]:
    """A step, a CompoundStep or a list of them, as a flat list."""
    if isinstance(steps, CompoundStep):
        steps = steps.methods
    if isinstance(steps, list | tuple):
        return [step for item in steps for step in flattened(item)]
    return [steps]
