"""What one row stands for, which other columns would change that, and when rows add up."""

import re

import numpy as np

from cookbook.errors import InputError
from cookbook.tables.assignment import undecided
from cookbook.tables.numbers import is_coded, read_numbers
from cookbook.tables.roles import (
    EXPOSURE,
    GROUP,
    HEADERS,
    NAMED,
    PERIODS,
    TRIALS,
    WEIGHTS,
    describes,
    noun,
    words,
)
from cookbook.tables.table import Table, listed, option, rows
from cookbook.tables.totals import SEPARATE

OPPOSITES = re.compile(
    r"(deaths|died|dead) (survivors|survived)|alive (dead|died)|fail(ures|ed) (successes|passe[sd])"
    r"|negatives? positives?|no yes|(?P<a>\w+) no[nt](?P=a)|no[nt](?P<b>\w+) (?P=b)"
)
PARTITIONS = HEADERS["partitions"] | HEADERS["persons"]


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
    others = [c for c in table.spare if table.is_numeric(c) and not TRIALS.rules_out(c)]
    opposite = [c for c in others if OPPOSITES.fullmatch(" ".join(sorted(map(noun, [events, c]))))]
    counts = trials or [column for column in others if noun(column) not in PERIODS]
    tabulated = [column for column in counts if _tabulates(table, column)]
    one_row_each = table.distinct(*table.group) == len(table.cells) and not is_coded(table, events)

    if not trials and len(opposite) == 1:
        table.columns["trials"] = [events, *opposite]
    elif table.numbers[events].max() > 1 or one_row_each:
        if not trials:
            raise undecided(table, TRIALS, [])
    elif outcome and len(tabulated) == 1 and WEIGHTS.evidence(tabulated[0]):
        table.columns |= {"weights": tabulated, "trials": []}
    elif counts := tabulated or (counts if outcome == bool(trials) else []):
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
    estimates = "value" in table.columns and table.distinct(*table.group) == len(table.cells)
    for column in table.spare:
        tally = WEIGHTS.evidence(column) or (one_case and TRIALS.evidence(column) == NAMED)
        spread = HEADERS["spreads"] & set(words(column)) or (estimates and not describes(column))
        if not table.is_numeric(column):
            if (
                noun(column) not in HEADERS["measures"]
                or not 1 < table.distinct(column) <= len(table.cells) / 2
            ):
                continue
            kind, use = "different measures", f"keep one with {table.only(column)}"
        elif counts and noun(column) == "expected" and not EXPOSURE.rules_out(column):
            kind, use = "expected counts", f"give pumps {option('exposure', column)}"
        elif spread and not counts and noun(column) not in PERIODS:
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
    proof = [c for c in apart if noun(c) in PERIODS and not any(map(_spans_years, table.sample(c)))]
    when = group + proof
    # One population may be repeated in each row, and two hospitals may share a name.
    repeated = table.distinct(*when, *size) == table.distinct(*when) and table.distinct(*size) > 1
    if not repeated and np.mean(np.bincount(table.strata(*when)) > 1) >= 0.5:
        proof += [c for c in apart if noun(c) in PARTITIONS or GROUP.evidence(c)]
    doubts = sorted([column for column in apart if column not in proof], key=table.is_numeric)
    if (several := table.cells.duplicated(group + proof, keep=False).to_numpy()).any():
        complaint, remedy = "has several rows, which may count the same cases", SEPARATE
        if doubts:
            complaint = f"has rows that differ in {listed(doubts)}, and may count {size[0]!r} twice"
            remedy = f"{option('group', *group, doubts[0])} to keep them apart, or {remedy}"
            remedy = f"{table.only(doubts[0])} to keep one kind, {remedy}"
        if not table.request.separate_rows:
            table.refuse(several, group[0], complaint, f"use {remedy}")
        proof += doubts[:1]
    table.notes.append(f"{note}, told apart by {listed(dict.fromkeys(proof)) or 'no column'}.")


def _tabulates(table: Table, count: str) -> bool:
    """Whether, but for this count and any shares, rows come in pairs that differ in outcome."""
    labels = [
        c for c in table.spare if c != count and not HEADERS["derived"] - {"age"} & {*words(c)}
    ]
    head, labels = table.cells.head(10_000), table.group + labels
    paired = head.duplicated(labels, keep=False).mean() >= 0.5
    return paired and not head.duplicated(labels + table.columns["events"]).any()


def _spans_years(label: str) -> bool:
    """Whether a period, such as 2019-2021, is long enough to overlap the next."""
    years = list(map(int, re.findall(r"\b(?:19|20)\d\d\b", label)))
    return bool(years) and years[-1] - years[0] > 1


def _is_outcome(table: Table) -> bool:
    """Whether the events say what befell one case, as "died" does; "deaths" may be rare counts."""
    events = table.columns["events"][0]
    singular = noun(events) in ("success", "status") or not noun(events).endswith("s")
    return is_coded(table, events) or (singular and table.numbers[events].max() <= 1)
