"""What one row stands for, which other columns would change that, and when rows add up."""

import re

import numpy as np

from cookbook.errors import InputError
from cookbook.tables.assignment import undecided
from cookbook.tables.numbers import is_coded, read_numbers
from cookbook.tables.roles import EXPOSURE, GROUP, NAMED, PERIODS, TRIALS, WEIGHTS, noun, words
from cookbook.tables.table import Table, listed, option, rows
from cookbook.tables.totals import SEPARATE

OPPOSITES = re.compile(
    r"(deaths|died|dead) (survivors|survived)|alive (dead|died)|fail(ures|ed) (successes|passe[sd])"
    r"|negatives? positives?|no yes|(?P<a>\w+) no[nt](?P=a)|no[nt](?P<b>\w+) (?P=b)"
)
SPREAD = re.compile(r"\b(se[mi]?|vi|sd|std\w*|variance|st(andard)? (err|dev)\w*|ci|lower|upper)\b")
MEASURES = {"measure", "metric", "variable", "indicator", "statistic", "unit", "units"}
# No case falls under two values of such a column, as it may under two causes or two procedures.
PARTITIONS = {"sex", "gender", "age", "shift", "replicate", "rep", "patient", "subject", "pupil"}


def settle_trials(table: Table) -> None:
    """Tell counts out of trials from a row for each case, and both from a frequency table."""
    chosen = table.request.chosen
    told = "trials" in chosen and (table.request.separate_rows or not table.columns["trials"])
    if "trials" not in table.columns or "weights" in chosen or told:
        return
    events, trials, outcome = (
        table.columns["events"][0],
        table.columns["trials"],
        _is_outcome(table),
    )
    labels = table.group + [c for c in table.spare if noun(c) in PERIODS or not table.is_numeric(c)]
    others = [c for c in table.spare if c not in labels and not TRIALS.rules_out(c)]
    opposite = [c for c in others if OPPOSITES.fullmatch(" ".join(sorted(map(noun, [events, c]))))]
    counts = trials or [column for column in others if "".join(table.sample(column)).isdecimal()]
    tabulated = table.distinct(*labels) < table.distinct(*labels, events) == len(table.cells)

    if not trials and len(opposite) == 1:
        table.columns["trials"] = [events, *opposite]
    elif table.numbers[events].max() > 1 or table.distinct(*table.group) == len(table.cells):
        if not trials:
            raise undecided(table, TRIALS, [])
    elif outcome and tabulated and len(counts) == 1 and WEIGHTS.evidence(counts[0]):
        table.columns |= {"weights": counts, "trials": []}
    elif counts and (tabulated or outcome == bool(trials)):
        raise InputError(
            f"column {events!r} has one of two outcomes in {rows(len(table.cells))}, beside the "
            f"numbers in {listed(counts)}; use {option('weights', counts[0])} if that counts the "
            f"cases with the row's outcome, {option('trials', counts[0])} --separate-rows if the "
            "events are out of it, or --trials 1 if each row is one case"
        )
    read_numbers(table)


def check_unused(table: Table) -> None:
    """Refuse to pass over a column that changes what a row means."""
    counts = "events" in table.columns
    one_case = not counts or _is_outcome(table)
    for column in table.spare:
        tally = WEIGHTS.evidence(column) or (one_case and TRIALS.evidence(column) == NAMED)
        if noun(column) in MEASURES and not table.is_numeric(column) and table.distinct(column) > 1:
            kind, use = "different measures", f"keep one with {table.only(column)}"
        elif not table.is_numeric(column):
            continue
        elif counts and noun(column) == "expected" and not EXPOSURE.rules_out(column):
            kind, use = "expected counts", f"give pumps {option('exposure', column)}"
        elif not counts and SPREAD.search(" ".join(words(column))):
            kind, use = "standard errors or the like", "give a row for each observation"
        elif tally and not ("weights" in table.columns or table.columns.get("trials")):
            kind, use = "counts of cases", f"repeat each row with {option('weights', column)}"
        else:
            continue
        raise InputError(
            f"column {column!r} seems to hold {kind}, which would change the meaning of "
            f"{rows(len(table.cells))}; {use}, or fit without it by {option('ignore', column)}"
        )


def check_addition(table: Table) -> None:
    """Let a group's rows be added only if they are separate cases, and say what shows that."""
    group, size = table.group, table.columns.get("trials") or table.columns.get("exposure")
    if "events" not in table.columns or (groups := table.distinct(*group)) == len(table.cells):
        return
    note = f"Added up {len(table.cells):,} rows into {groups:,} groups"
    if (
        not size
        or "weights" in table.columns
        or ("exposure" in table.columns and _is_outcome(table))
    ):
        table.notes.append(f"{note}, as separate cases.")
        return
    apart = [column for column in table.spare if table.distinct(*group, column) > groups]
    proof = [column for column in apart if noun(column) in PERIODS]
    when = group + proof
    # One population may be repeated in each row, and two hospitals may share a name.
    repeated = table.distinct(*when, *size) == table.distinct(*when) and table.distinct(*size) > 1
    if not repeated and np.mean(np.bincount(table.strata(*when)) > 1) >= 0.5:
        proof += [c for c in apart if PARTITIONS & set(words(c)) or GROUP.evidence(c)]
    doubts = sorted([column for column in apart if column not in proof], key=table.is_numeric)
    if (several := table.cells.duplicated(group + proof, keep=False).to_numpy()).any():
        complaint, remedy = "has several rows, which may count the same cases", SEPARATE
        if doubts:
            complaint = f"has rows that differ in {listed(doubts)}, but may share their {size[0]!r}"
            remedy = f"{option('group', *group, doubts[0])} to keep them apart, or {remedy}"
            remedy = f"{table.only(doubts[0])} to keep one kind, {remedy}"
        if not table.request.separate_rows:
            table.refuse(several, group[0], complaint, f"use {remedy}")
        proof += doubts[:1]
    table.notes.append(f"{note}, told apart by {listed(dict.fromkeys(proof)) or 'no column'}.")


def _is_outcome(table: Table) -> bool:
    """Whether the events say what befell one case, as "died" does; "deaths" may be rare counts."""
    events = table.columns["events"][0]
    singular = noun(events) in ("success", "status") or not noun(events).endswith("s")
    return is_coded(table, events) or (singular and table.numbers[events].max() <= 1)
