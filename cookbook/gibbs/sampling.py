"""All the steps in one compiled loop."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
from pymc.util import get_random_generator
from xarray import DataTree

from cookbook.gibbs.convergence import Verdict
from cookbook.gibbs.derivation import derive
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.precision import in_double
from cookbook.gibbs.graphs.starts import Initvals
from cookbook.gibbs.rounds import DRAWS, Run, until_converged
from cookbook.gibbs.running import one_blas_thread
from cookbook.gibbs.step import Step, flattened, verified_moves

SHORT_TUNE = 100  # with less, a step may be too badly tuned to move at all


@in_double
@one_blas_thread
def sample(
    steps: Any = None,
    *,
    draws: int | None = None,
    tune: int | None = None,
    thin: int = 1,
    chains: int = 4,
    cores: int | None = None,
    random_seed: Any = None,
    initvals: Initvals | Sequence[Initvals | None] | None = None,
    var_names: Sequence[str] | None = None,
    progressbar: bool = True,
    check: bool = True,
    compute_convergence_checks: bool = True,
    model: pm.Model | None = None,
) -> DataTree:
    """Run the steps, in order, in one compiled loop.

    Parameters
    ----------
    steps : list of the cookbook's steps, optional
        Exactly one for each free variable. The default is `derive(model)`.
    draws, tune : int, optional
        The draws to keep and the sweeps of warm-up, for each chain. If one is given, the other is
        1,000 and the run has just that length. If neither is, each chain gives 1,000 draws, but
        warms up for longer and is thinned further until the draws have converged. It gives 300
        if each sweep must read over two million numbers from the data.
    thin : int
        Keep one sweep in so many.
    chains, cores, random_seed, initvals, var_names, progressbar, model
        As in `pm.sample`. Chains start apart, except for the variables in `initvals`. One seed
        gives the same draws whatever the number of cores.
    check : bool
        Hold each conditional to the model before the first draw.
    compute_convergence_checks : bool
        Judge the draws. Without that, a run is never made longer.

    Returns
    -------
    DataTree
        With the groups that `pm.sample` gives, and the verdict in `attrs["converged"]` and
        `attrs["problems"]`. Ctrl-C raises; it never returns a short run.

    Raises
    ------
    ConvergenceError
        If neither `draws` nor `tune` is given, and the budget of work ends with a frozen chain or
        with chains that grossly disagree. Any other failure to converge is logged as a warning.
    """
    counts = {"draws": draws, "tune": tune, "thin": thin, "chains": chains, "cores": cores}
    for name, count in counts.items():
        least = int(name != "tune")
        optional = count is None and name not in ("thin", "chains")
        if not (optional or (isinstance(count, int | np.integer) and count >= least)):
            raise ValueError(f"{name} must be a whole number, {least} or more, not {count!r}.")
    each = initvals if isinstance(initvals, Sequence) else [initvals] * chains
    if len(each) != chains:
        raise ValueError(f"initvals has {len(each)} entries for {chains} chains.")
    steps = None if steps is None else flattened(steps)
    model = model or next((s.model for s in steps or () if isinstance(s, Step)), None)
    joint = Joint(pm.modelcontext(model).root, each[0])
    kept = recorded_variables(joint.model, var_names)
    steps = derive(joint.model) if steps is None else steps
    require_one_step_each(joint.model, steps)
    moves = verified_moves(steps, joint, check=None if check else False)

    rngs = get_random_generator(random_seed).spawn(chains)
    starts = [joint.start(rng, given) for rng, given in zip(rngs, each, strict=True)]
    open_ended = draws is None and tune is None and compute_convergence_checks
    length = None if open_ended else int(draws or DRAWS)
    run = Run(joint, moves, kept, starts, rngs, length, cores, progressbar)
    result = run.round(run.tune if tune is None else int(tune), int(thin))
    if not compute_convergence_checks:
        Verdict.unchecked().store(result)
    elif open_ended:
        result = until_converged(run, result)
    else:
        more = "a larger tune" if tune is not None and tune < SHORT_TUNE else "more draws or thin="
        run.judge(result).warn(f"Try {more}, or give neither draws nor tune.")
    return result


def require_one_step_each(model: pm.Model, steps: Sequence[Any]) -> None:
    for step in steps:
        if not isinstance(step, Step):
            rvs = [model.values_to_rvs.get(x, x) for x in getattr(step, "vars", [])]
            raise TypeError(
                f"cookbook.sample cannot compile the {type(step).__name__} step"
                f"{' of ' + names(rvs) if rvs else ''}. Use one of the cookbook's own, such as "
                "Metropolis or Hamiltonian, or run these steps with pm.sample(step=...)."
            )
        if step.model is not model:
            raise ValueError(f"The step of {names(step.rvs)} was built for another model.")
    counts = Counter(rv for step in steps for rv in step.rvs)
    if missing := [rv for rv in model.free_RVs if rv not in counts]:
        raise ValueError(
            f"No step updates {names(missing)}. Add one, such as Metropolis({missing[0].name}), "
            "or leave out `steps` to have them all derived."
        )
    if twice := [rv for rv, count in counts.items() if count > 1]:
        raise ValueError(
            f"More than one step updates {names(twice)}. Keep one; a Collapsed step already "
            "draws the variable of its `over` step."
        )
    if not counts:
        raise ValueError("The model has no free variable to sample.")


def names(rvs: Sequence[Any]) -> str:
    return ", ".join(rv.name for rv in rvs)


def recorded_variables(model: pm.Model, var_names: Sequence[str] | None) -> list[Any]:
    known = {x.name: x for x in model.free_RVs + model.deterministics}
    if unknown := [name for name in var_names or [] if name not in known]:
        raise ValueError(f"var_names has {', '.join(unknown)}; the model has {', '.join(known)}.")
    return [x for name, x in known.items() if var_names is None or name in var_names]
