"""A program sampled, with its draws under the program's own names and indices."""

import re
import secrets
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import xarray as xr

import cookbook as cb
from cookbook.bugs.criteria import POINTWISE, TOTAL, Deviance
from cookbook.bugs.data import groups
from cookbook.bugs.graph.pieces import Role
from cookbook.bugs.monitors import DEVIANCE, LARGEST, Monitors, chosen_monitors, usual_monitors
from cookbook.bugs.starts import initial_values
from cookbook.bugs.translation import Translation
from cookbook.errors import InputError
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.starts import NoStartError
from cookbook.grouped.arrays import require_room

CHAINS, DRAWS = 4, 1000


def fit(
    program: Any,
    data: Any = None,
    inits: Any = None,
    *,
    monitor: str | Sequence[str] | None = None,
    dic: bool = False,
    chains: int | None = None,
    random_seed: int | None = None,
    **options: Any,
) -> xr.DataTree:
    """Sample a BUGS or JAGS program with the steps that `derive` finds.

    Parameters
    ----------
    program, data
        As in `translate`.
    inits : path, str or dict, or a list of them
        Initial values, which the chains take in turn.
    monitor : str or list of str, optional
        Such as ``"beta"``, ``"p[2,1]"`` or ``"deviance"``. By default every unknown node is
        monitored, but for those of large arrays.
    dic : bool
        Put DIC and LOO in the attributes of the group ``log_likelihood``.
    chains : int, optional
        By default 4, or one for each set of `inits` if there are more.
    random_seed, **options
        As in `cookbook.sample`, such as `draws`, `tune` and `thin`.

    Returns
    -------
    DataTree
        Its ``posterior`` has the monitored arrays, indexed from 1. `summarize` makes the table.
    """
    translation = Translation(program, data)
    names = [monitor] if isinstance(monitor, str) else list(monitor or [])
    graph, notes = translation.graph, []
    monitors, large = (chosen_monitors(graph, names), []) if names else usual_monitors(graph)
    if large:
        notes.append(f"Not monitored, with over {LARGEST} nodes each: {', '.join(large)}.")
    if translation.unused:
        notes.append(f"The program does not use these data: {', '.join(translation.unused)}.")
    model, given = translation.build(), list(groups(inits))
    starts = [initial_values(translation, model, each) for each in given]
    if unused := dict.fromkeys(name for _, idle in starts for name in idle):
        notes.append(f"The initial values of {', '.join(unused)} are not used.")
    chains = max(CHAINS, len(starts)) if chains is None else chains
    seed = secrets.randbelow(2**31) if random_seed is None else random_seed

    labels = {name: translation.writer.placing.labels(name, name) for name in monitors}
    labels = {
        name: label
        for name, label in labels.items()
        if not graph.arrays[name].known[monitors[name]].all()
    }
    deviance = None
    if dic or (DEVIANCE in names and DEVIANCE not in monitors):
        deviance = Deviance(model, translation.writer.variables.likelihood, dic)
    recorded = [*labels.values(), *(deviance.recorded if deviance else [])]
    width = sum(monitors[name].size for name in labels) + 3 * dic * _observations(translation)
    require_room(chains, options.get("draws") or DRAWS, width)

    failure, steps = None, []
    if model.free_RVs and recorded:
        _count_from_one(model, labels, monitors)
        steps = cb.derive(model)
        options |= {"chains": chains, "random_seed": seed, "model": model, "var_names": recorded}
        initvals = [starts[k % len(starts)][0] for k in range(chains)] if starts else None
        try:
            result, failure = _sampled(steps, options | {"initvals": initvals})
        except NoStartError as error:
            # WinBUGS starts even where the density is zero, so old files may have such values.
            problem = str(error).partition(": ")[2].partition(". ")[0]
            notes.append(f"The initial values are not used, since there {problem}.")
            result, failure = _sampled(steps, options)
    else:
        notes.append("The data fix every monitored node, so nothing was sampled.")
        result = _unsampled(model, recorded)

    sampled = result["posterior"].to_dataset()
    result["posterior"] = _nodes(translation, sampled, monitors, labels)
    if deviance and DEVIANCE not in monitors:
        result["posterior"][DEVIANCE], monitors[DEVIANCE] = sampled[TOTAL], np.array(True)
    if deviance and dic:
        terms = (("chain", "draw", "observation"), sampled[POINTWISE].to_numpy())
        result["log_likelihood"] = xr.Dataset({"data": terms}, attrs=deviance.criteria(sampled))
    result["monitored"] = xr.Dataset({_stored(x): (_axes(x, m), m) for x, m in monitors.items()})
    rows = [(_nodes_of(x, translation), type(x).__name__, x.reason or "") for x in steps]
    result.attrs |= {"script": translation.script, "seed": str(seed), "notes": "\n".join(notes)}
    result.attrs["problems"] = re.sub(r"(?<=\d), (?=[\d, ]*\])", ",", result.attrs["problems"])
    result.attrs["steps"] = "\n".join("\t".join(row) for row in rows)
    if failure:
        raise cb.ConvergenceError(failure, result)
    return result


def _count_from_one(model: Any, labels: dict[str, str], monitors: Monitors) -> None:
    """Give the arrays coordinates, so that the verdict names nodes as the program does."""
    for name, label in labels.items():
        axes = _axes(name, monitors[name])
        model.add_coords(
            {x: 1 + np.arange(n) for x, n in zip(axes, monitors[name].shape, strict=True)}
        )
        model.named_vars_to_dims[label] = tuple(axes)


def _nodes_of(step: Any, translation: Translation) -> str:
    """A step's variables by the program's names, and not those of the script's own devising."""
    unknowns, names = translation.writer.variables.unknowns, []
    for label in (rv.name.removesuffix("_modes") for rv in step.rvs):
        array = unknowns[label].array if label in unknowns else label
        names.append(label if label.startswith(f"{array}[") else array)
    return ", ".join(dict.fromkeys(names))


def _observations(translation: Translation) -> int:
    return sum(x.rows.size for x in translation.graph.pieces if x.role is Role.OBSERVED)


def _sampled(steps: Any, options: dict[str, Any]) -> tuple[xr.DataTree, str | None]:
    """The draws, and the message of a gross failure to converge."""
    try:
        return cb.sample(steps, **options), None
    except cb.ConvergenceError as error:
        return cast(xr.DataTree, error.result), str(error)
    except NoStartError as error:
        if options.get("initvals"):
            raise
        raise InputError(
            str(error).replace("`initvals`", "initial values that suit them")
        ) from None
    except IndexError as error:
        raise InputError("an index that depends on an unknown node went out of range") from error
    except FloatingPointError as error:
        raise InputError(f"sampling failed: {error}") from error


def _unsampled(model: Any, recorded: list[str]) -> xr.DataTree:
    values = interpret([], [model[name] for name in recorded])()
    draws = {
        x: (("chain", "draw", *_axes(x, v)), v[None, None])
        for x, v in zip(recorded, values, strict=True)
    }
    posterior = xr.Dataset(draws, {"chain": [0], "draw": [0]}, {"sampling_cpu_seconds": 0.0})
    tree = xr.DataTree.from_dict({"posterior": posterior})
    tree.attrs |= {"converged": 1, "problems": ""}
    return tree


def _nodes(
    translation: Translation, sampled: xr.Dataset, monitors: Monitors, labels: dict[str, str]
) -> xr.Dataset:
    """The monitored arrays, with NaN for a node that does not exist."""
    found = {}
    for name, nodes in monitors.items():
        array, size = (
            translation.graph.arrays[name],
            (sampled.sizes["chain"], sampled.sizes["draw"]),
        )
        if name in labels:
            draws = sampled[labels[name]].to_numpy()
            defined = translation.graph.owners[name].defined.reshape(array.shape)
            draws = draws if defined.all() else np.where(defined, draws, np.nan)
        else:
            draws = np.broadcast_to(array.values, (*size, *array.shape))
        axes = _axes(name, nodes)
        places = {axis: 1 + np.arange(n) for axis, n in zip(axes, array.shape, strict=True)}
        found[_stored(name)] = xr.DataArray(draws, places, ("chain", "draw", *axes))
    return xr.Dataset(found, {x: sampled[x] for x in ("chain", "draw")}, sampled.attrs)


def _stored(name: str) -> str:
    return name + "_" * (name in ("chain", "draw"))  # ArviZ's own axes


def _axes(name: str, array: np.ndarray) -> list[str]:
    return [f"{name}_dim_{k}" for k in range(array.ndim)]
