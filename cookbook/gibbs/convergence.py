"""The verdict on whether chains have converged, for the sampler and the recipes alike."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

# The usual limits, from Vehtari et al. (2021).
MIN_ESS, MAX_R_HAT = 400, 1.01
# Among this many elements, a few miss those limits by chance even with independent draws.
MANY = 50
MIN_ESS_AMONG_MANY, MAX_R_HAT_AMONG_MANY = 100, 1.05
# Past this R-hat the chains describe different distributions, and their draws are no answer.
GROSS_R_HAT = 1.1

STUCK = (0.0, np.inf)  # the ESS and R-hat of draws that cannot be judged
SHORTEST = 8  # draws in a chain
# ESS and R-hat are slow, so of all the arrays' elements only the most suspect get them.
SUSPECTS = 100
BATCHES = 8  # in each chain, for the quick look that finds those
BLOCK = 500_000  # draws read at a time, so that a large trace is never copied whole


@dataclass(frozen=True)
class Verdict:
    """What stands against a run.

    Attributes
    ----------
    table
        The `variable`, bulk `ess` and `r_hat` of each element that was diagnosed, under a name
        such as ``theta[A]``.
    problems
        A phrase for each fault, and none if the chains have converged.
    """

    table: pd.DataFrame
    problems: list[str]

    @classmethod
    def unchecked(cls) -> "Verdict":
        return cls(judge({}).table, ["convergence was not checked"])

    @property
    def failed(self) -> pd.DataFrame:
        """The rows of elements that are frozen, or on which the chains grossly disagree."""
        return self.table[self.table.r_hat > GROSS_R_HAT].sort_values("r_hat", ascending=False)

    def store(self, result: Any) -> None:
        """Write the verdict into a result's attributes, in types that netCDF can hold."""
        result.attrs |= {"converged": int(not self.problems), "problems": "\n".join(self.problems)}

    def warn(self, advice: str = "Try more draws, or thin=.") -> None:
        """Log the problems, if there are any, as `pm.sample` logs its own."""
        if self.problems:
            problems = "".join(c if c.isprintable() else " " for c in "; ".join(self.problems))
            logging.getLogger("cookbook").warning(
                "The chains have NOT converged: %s. %s", problems, advice
            )


def judge(posterior: Mapping[str, Any], may_rest: Collection[str] = ()) -> Verdict:
    """Judge draws, which are arrays or DataArrays shaped (chain, draw, ...), by name.

    The variables in `may_rest` are not at fault for staying at one value, as a discrete variable
    does when the data fix it, or a Deterministic that is a constant.
    """
    rows: list[tuple[str, str, float, float]] = []
    suspects: list[tuple[float, str, int]] = []
    for name, variable in posterior.items():
        suspicion = _suspicion(np.asarray(variable), name in may_rest)
        (open_to_doubt,) = np.nonzero(~np.isnan(suspicion))
        worst = open_to_doubt[np.argsort(-suspicion[open_to_doubt], kind="stable")[:SUSPECTS]]
        if np.ndim(variable) > 2:
            suspects += [(-suspicion[k], name, k) for k in worst]
        elif len(worst):
            rows.append(_row(name, variable, 0, name in may_rest))
    rows += [_row(x, posterior[x], k, x in may_rest) for _, x, k in sorted(suspects)[:SUSPECTS]]
    table = pd.DataFrame(rows, columns=["name", "variable", "ess", "r_hat"]).set_index("name")
    return Verdict(table, convergence_problems(table))


def convergence_problems(table: pd.DataFrame) -> list[str]:
    """Say what stands against convergence in a table of `ess` and `r_hat`, if anything does."""
    table = table[table.ess.notna()]
    stuck, moving = table[table.ess == 0], table[table.ess > 0]
    among_many = np.array([name.endswith("]") for name in moving.index], bool) & (len(table) > MANY)
    max_r_hat = np.where(among_many, MAX_R_HAT_AMONG_MANY, MAX_R_HAT)
    min_ess = np.where(among_many, MIN_ESS_AMONG_MANY, MIN_ESS)
    apart = moving.r_hat[moving.r_hat > max_r_hat].sort_values(ascending=False)
    slow = moving.ess[moving.ess < min_ess].sort_values()

    def name(rows: pd.Series | pd.DataFrame) -> str:
        return rows.index[0] + (f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else "")

    problems = []
    if len(stuck):
        problems.append(f"a chain is constant, not finite or too short for {name(stuck)}")
    if len(apart):
        problems.append(f"R-hat is too high, {apart.iloc[0]:.3f}, for {name(apart)}")
    if len(slow):
        problems.append(f"ESS is too low, {int(slow.iloc[0])}, for {name(slow)}")
    return problems


def ess_and_r_hat(chains: np.ndarray, may_rest: bool = False) -> tuple[float, float]:
    """ArviZ's bulk ESS and rank-normalised R-hat of one element's draws, or `STUCK`."""
    from arviz_stats.base import array_stats  # slow to import

    if not _moving(chains[None], may_rest).item():
        return STUCK
    ess = array_stats.ess(chains, method="bulk")
    if len(chains) == 1:  # ArviZ gives one chain no R-hat, but its halves can be compared
        chains = chains[0, chains.size % 2 :].reshape(2, -1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(ess), float(array_stats.rhat(chains))


def element_name(name: str, variable: Any, index: Sequence[int]) -> str:
    """A name such as ``theta[A]``, from the variable's coordinates if it has them."""
    if hasattr(variable, "dims"):
        index = [
            variable[dim].to_numpy()[k] for dim, k in zip(variable.dims[2:], index, strict=True)
        ]
    return f"{name}[{', '.join(map(str, index))}]" if len(index) else name


def blocks(draws: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield runs of elements, each shaped (element, chain, draw), with their first position."""
    chains, length = draws.shape[:2]
    elements = np.moveaxis(draws.reshape(chains, length, -1), 2, 0)
    step = max(1, BLOCK // (chains * length))
    for start in range(0, len(elements), step):
        yield start, np.ascontiguousarray(elements[start : start + step], dtype=float)


def _row(name: str, variable: Any, position: int, may_rest: bool) -> tuple[str, str, float, float]:
    index = [int(k) for k in np.unravel_index(position, np.shape(variable)[2:])]
    chains = np.asarray(variable).reshape(*np.shape(variable)[:2], -1)[..., position].astype(float)
    return element_name(name, variable, index), name, *ess_and_r_hat(chains, may_rest)


def _moving(block: np.ndarray, may_rest: bool) -> np.ndarray:
    """Whether each element can be judged. One that may rest need move in only one chain."""
    with np.errstate(invalid="ignore", over="ignore"):
        spread = np.ptp(block, axis=2)
    moves = (spread > 0).any(1) if may_rest else (spread > 0).all(1)
    return moves & np.isfinite(spread).all(1) & (block.shape[2] >= SHORTEST)


def _suspicion(draws: np.ndarray, may_rest: bool) -> np.ndarray:
    """For each element, a quick measure of poor mixing. It is NaN where there is nothing to judge.

    Note on which side of its middle each draw falls. The measure is the share of that sign's
    variance which lies between batches of draws, and not within them.
    """
    suspicion = np.full(draws[0, 0].size, np.inf)
    constant = np.zeros(len(suspicion), bool)
    if draws.shape[1] < SHORTEST:
        return suspicion
    length = draws.shape[1] // BATCHES
    for start, block in blocks(draws):
        part, pooled = np.s_[start : start + len(block)], block.reshape(len(block), -1)
        middle = np.median(np.nan_to_num(pooled[:, :: max(1, pooled.shape[1] // 41)]), axis=1)
        used, middle = block[..., : BATCHES * length], middle[:, None, None]
        sign = (used > middle).view("int8") - (used < middle).view("int8")
        means = sign.reshape(len(block), -1, length).mean(2, dtype="float32")
        variance = np.count_nonzero(sign, axis=(1, 2)) / sign[0].size - means.mean(1) ** 2
        between = means.var(1) / np.maximum(variance, 1e-9)
        suspicion[part] = np.where(_moving(block, may_rest), between, np.inf)
        constant[part] = pooled.min(1) == pooled.max(1)
        if may_rest:  # A Deterministic such as log(x) may be undefined for some draws.
            constant[part] |= ~np.isfinite(pooled).all(1)
    # A constant beside elements that move is built in, like the diagonal of a correlation matrix.
    return np.where(constant & (may_rest or not constant.all()), np.nan, suspicion)
