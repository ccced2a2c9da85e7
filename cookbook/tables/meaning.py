"""What one row stands for, which other columns would change that, and when rows add up."""

import re

import numpy as np

from cookbook.errors import InputError
from cookbook.tables.assignment import undecided
from cookbook.tables.numbers import is_coded, read_numbers
from cookbook.tables.roles import EXPOSURE, GROUP, NAMED, TRIALS, WEIGHTS, about, mentions, noun
from cookbook.tables.summaries import REMEDY, summarised
from cookbook.tables.table import Table, listed, option, rows
from cookbook.tables.totals import SEPARATE, drop_totals

EACH = "give a row for each observation"
OPPOSITES = re.compile(
    r"(deaths|died|dead) (survivors|survived)|alive (dead|died)|fail(ures|ed) (successes|passe[sd])"
    r"|negatives? positives?|no yes|(?P<a>\w+) no[nt](?P=a)|no[nt](?P<b>\w+) (?P=b)"
)
MOST_BANDS = 24  # A numeric covariate with more values describes cases, and not strata.


def settle_trials(table: Table) -> None:
    """Tell counts out of trials from a row for each case, and both from a frequency table."""
    found, chosen = table.columns, table.request.chosen
    if "trials" not in found or "weights" in found or chosen.get("trials") == ["1"]:
        return
    events, trials = found["events"][0], found["trials"]
    others = [c for c in table.spare if table.is_numeric(c) and not TRIALS.rules_out(c)]
    opposite = [c for c in others if OPPOSITES.fullmatch(" ".join(sorted(map(noun, [events, c]))))]
    binary = table.numbers[events].max() <= 1 and table.distinct(*table.group) < len(table.cells)
    tallies = [column for column in trials or others if binary and _tabulates(table, column)]
    if len(opposite) == 1 and not trials:
        found["trials"] = [events, *opposite]
        read_numbers(table)
    elif "trials" in chosen and (table.request.separate_rows or not tallies):
        return
    elif len(tallies) == 1 and WEIGHTS.evidence(tallies[0]):
        found |= {"weights": tallies, "trials": []}
        read_numbers(table)
        drop_totals(table)  # the counts may show margins that the outcomes alone did not
    elif counts := tallies or (trials if binary and _is_outcome(table) else []):
        raise InputError(
            f"column {events!r} has one of two outcomes in {rows(len(table.cells))}, beside the "
            f"numbers in {listed(counts)}; use {option('weights', counts[0])} if that counts the "
            f"cases with the row's outcome, {option('trials', counts[0])} --separate-rows if the "
            "events are out of it, or --trials 1 if each row is one case"
        )
    elif not (trials or is_coded(table, events) or (binary and (_is_outcome(table) or not others))):
        if any(noun(column) == "expected" for column in table.spare):
            check_unused(table)
        raise undecided(table, TRIALS, [])


def check_unused(table: Table) -> None:
    """Refuse to pass over a column that changes what a row means."""
    for column in table.spare:
        if doubt := _changes_meaning(table, column):
            raise InputError(
                f"column {column!r} would change the meaning of {rows(len(table.cells))}, as it "
                f"seems to hold {doubt}, or fit without it by {option('ignore', column)}"
            )


def check_addition(table: Table) -> list[str]:
    """Refuse a group's rows unless they count separate cases, and return the columns that show it.

    It also notes whether each row is a single case.
    """
    group, size = table.group, table.columns.get("trials") or table.columns.get("exposure")
    if "events" not in table.columns or (groups := table.distinct(*group)) == len(table.cells):
        return []
    # A first column called "patient" names the cases, even if it also numbers the rows.
    persons = [c for c in table.unused if about(c, "persons") and table.numbers_rows(c)]
    apart = [c for c in persons + table.spare if table.distinct(*group, c) > groups]
    # An outcome beside a time or a risk is that of one case.
    single = "exposure" in table.columns and (_is_outcome(table) or _are_risks(table))
    if not size or "weights" in table.columns or single:
        periods = [column for column in apart if about(column, "periods")]
        counted = "exposure" in table.columns and not single and "weights" not in table.columns
        table.cases = not (counted and periods)
        return [] if table.cases else periods
    proof = [c for c in apart if about(c, "periods") and not any(map(_is_long, table.sample(c)))]
    when = table.strata(*group, *proof)
    # One population may be repeated in each row, and two hospitals may share a name.
    repeated = table.distinct(*group, *proof, *size) == when.max() + 1 and table.distinct(*size) > 1
    if not repeated and np.mean(np.bincount(when) > 1) >= 0.5:
        proof += [c for c in apart if about(c, "persons", "partitions") or GROUP.evidence(c)]
    strata = table.strata(*group, *proof, *table.covariates)
    if (several := np.bincount(strata)[strata] > 1).any():
        proof = sorted([column for column in apart if column not in proof], key=table.is_numeric)
        remedy = SEPARATE
        if proof:
            apart_by = f"{option('group', *group, proof[0])} to keep them apart"
            remedy = f"{table.only(proof[0])} to keep one kind, {apart_by}, or {SEPARATE}"
        complaint = (
            f"may count {size[0]!r} twice, in rows that differ in {listed(proof) or 'no label'}"
        )
        if not table.request.separate_rows:
            table.refuse(several, group[0], complaint, f"use {remedy}")
    # In doubt a row is one case, so that a report withholds a group that has only that row.
    measured = any(table.distinct(c) > MOST_BANDS for c in table.columns.get("adjust", []))
    unlabelled = not proof and measured
    personal = any(about(c, "persons") for c in proof) or several.any() or unlabelled
    table.cases = "exposure" in table.columns and bool(personal)
    return proof


def _changes_meaning(table: Table, column: str) -> str | None:
    """What an unused column seems to hold and how to use it, unless it is harmless."""
    found, counts, roles = table.columns, "events" in table.columns, table.request.roles
    if not table.is_numeric(column):
        mixed = about(column, "measures") and 1 < table.distinct(column) <= len(table.cells) / 2
        return f"different measures; keep one with {table.only(column)}" if mixed else None
    if counts and noun(column) == "expected" and not EXPOSURE.rules_out(column):
        return f"expected counts; compare with them by {option('expected', column)}"
    if summarised(table):
        return None
    # With one row for each group, any other number may say how precise the row is.
    estimates = "value" in found and table.distinct(*table.group) == len(table.cells)
    labels = mentions(column, "identifiers") or about(column, "periods", "remarks")
    if not counts and (mentions(column, "spreads") or (estimates and not labels)):
        return f"standard errors, sizes or the like; {REMEDY if roles.summaries else EACH}"
    cases = TRIALS.evidence(column) == NAMED and (not counts or _is_outcome(table))
    if (cases or WEIGHTS.evidence(column)) and not (found.get("weights") or found.get("trials")):
        return f"counts of cases; repeat each row with {option('weights', column)}"
    return None


def _is_outcome(table: Table) -> bool:
    """Whether the events say what befell one case, as "died" does; "deaths" may be rare counts."""
    events = table.columns["events"][0]
    singular = noun(events) in ("success", "status") or not noun(events).endswith("s")
    return is_coded(table, events) or (singular and table.numbers[events].max() <= 1)


def _are_risks(table: Table) -> bool:
    """Whether each row has an event or none, and an exposure that could be the chance of one."""
    numbers = table.numbers[table.columns["events"] + table.columns["exposure"]]
    return bool((numbers.max() <= 1).all() and (numbers.iloc[:, -1] % 1).any())


def _tabulates(table: Table, count: str) -> bool:
    """Whether, but for this count and any shares, rows come in pairs that differ in outcome."""
    labels = table.group + [c for c in table.spare if c != count and not mentions(c, "rates")]
    labels += table.covariates
    head = table.cells.head(10_000)
    paired = head.duplicated(labels, keep=False).mean() >= 0.5
    return paired and not head.duplicated(labels + table.columns["events"]).any()


def _is_long(period: str) -> bool:
    """Whether it spans years, as 2019-2021 does, and so may overlap the next."""
    years = list(map(int, re.findall(r"\b(?:19|20)\d\d\b", period)))
    return bool(years) and years[-1] - years[0] > 1
