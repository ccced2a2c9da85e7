"""What must be refused, or said, about the covariates before they are fitted."""

import numpy as np

from cookbook.errors import InputError
from cookbook.grouped.multilevel.design import Design
from cookbook.tables.table import listed


def remarks(design: Design, adjust: list[str]) -> list[str]:
    """Notes on covariates that say little. Raise `InputError` if there is no answer at all."""
    terms, notes = design.terms, []
    if adjust and not len(terms):
        raise InputError(f"--adjust: every row is the same in {listed(adjust)}")
    if idle := [column for column in adjust if column not in set(terms["column"])]:
        notes.append(
            f"Left {listed(idle)} out of the model: it is constant, or follows from the other "
            "covariates, so the adjustment is the same without it."
        )
    lonely, extreme = [], []
    for (term, about), values in zip(terms.iterrows(), design.x.T, strict=True):
        _refuse_separation(design, about["column"], values)
        # What is said of a category with one case would be said of that case.
        if about["level"] and about["cases"] > 1:
            rows = values > 0
            lonely += [str(term)] * int(np.ptp(design.group[rows]) == 0)
            events, others = (counts[rows].any() for counts in _sides(design))
            extreme += [str(term)] * (not (events and others))
    if lonely:
        notes.append(f"Only one group has {listed(lonely, 6)}; the effect is judged within it.")
    if extreme:
        notes.append(
            f"All the outcomes are the same for {listed(extreme, 6)}, so the prior sets how large "
            "that coefficient is. Those rows say almost nothing about the groups."
        )
    return notes


def _sides(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have events, and which have trials without one. Other data always have both."""
    every, family = np.full(len(design.size), True), design.family
    events = design.outcome > 0 if family.outcome_support.step else every
    return events, design.outcome < design.size if family.support.high == 1 else every


def _refuse_separation(design: Design, column: str, values: np.ndarray) -> None:
    events, others = _sides(design)
    if events.sum() >= 5 and others.sum() >= 5 and not (events & others).any():
        first, second = values[events], values[others]
        if first.min() > second.max() or first.max() < second.min():
            raise InputError(
                f"column {column!r} tells every outcome exactly, which leaves nothing to compare; "
                "leave it out of --adjust"
            )
