"""Rows that summarise many values: a mean with its n and sd, or an estimate with its error."""

import re

import numpy as np

from cookbook.errors import InputError
from cookbook.tables.roles import NAMED, TRIALS, WEIGHTS, mentions, words
from cookbook.tables.table import Table, listed, option

SPREADS = {
    "se": re.compile(r"\b(se|sem|sei|s e|(std?|standard) ?err(or)?s?)\b"),
    "sd": re.compile(r"\b(sd|sdi|s d|(std?|standard) ?dev(iation)?s?|std(?! ?err))\b"),
}
REMEDY = "use --se NAME, or --n NAME with --sd NAME"


def find_summaries(table: Table) -> None:
    """Give `n` and `sd`, or `se`, their columns if options or clear headers name them."""
    found = table.columns
    if not table.request.roles.summaries:
        return
    given = found.keys() & {"n", "sd", "se"}
    if "se" in given and len(given) > 1:
        raise InputError(f"a standard error needs no size or sd; {REMEDY}")
    named = {name: found.get(name) or _named(table, name) for name in ("n", "sd", "se")}
    forms = [form for form in (("n", "sd"), ("se",)) if given <= set(form)]
    clear = [form for form in forms if all(len(named[name]) == 1 for name in form)]
    if clear and (given or not found.keys() & {"weights"}):
        found |= {name: named[name] for name in clear[0]}
    elif given:
        raise InputError(f"--n and --sd go together; add --{min({'n', 'sd'} - given)} NAME")
    if summarised(table) and "weights" in found:
        raise InputError("--weights is for rows of single values; give a summary's size as --n")


def summarised(table: Table) -> bool:
    """Whether each row is a summary."""
    return bool(table.columns.keys() & {"sd", "se"})


def settle_summaries(table: Table) -> None:
    """Refuse a group with two standard errors, and excuse a single value from having an sd."""
    found = table.columns
    if "sd" in found:
        [n], [sd] = found["n"], found["sd"]
        table.numbers[sd] = table.numbers[sd].mask(table.numbers[n] == 1, 0)
    if "se" in found:
        repeated = table.cells.duplicated(table.group).to_numpy() & ~table.holds(table.group[0], "")
        apart = [c for c in table.spare if table.distinct(*table.group, c) == len(table.cells)]
        apart.sort(key=table.is_numeric)
        several = option("group", *table.group, *(apart[:1] or ["NAME"]))
        remedy = (
            f"use {several} to keep the rows apart, or {option('ignore', *found['se'])} if that "
            "is no standard error"
        )
        table.refuse(repeated, table.group[0], "has more than one estimate", remedy)
    if summarised(table):
        [value, *more], spread = found["value"], found.get("se") or found["n"] + found["sd"]
        if more:
            raise InputError(f"a summary has one value, not {listed(found['value'])}")
        what = "an estimate and its standard error" if "se" in found else "a mean, a size and an sd"
        table.notes.append(f"Read {listed([value, *spread])} as {what}.")


def check_summaries(table: Table) -> None:
    """Refuse sizes and spreads that no sample could have."""
    for name in table.columns.keys() & {"n", "sd", "se"}:
        [column] = table.columns[name]
        values = table.numbers[column].to_numpy()
        bad = values < 0 if name == "sd" else ~(values > 1e-100)
        complaint = "is negative" if name == "sd" else "is not above 0"
        remedy = f"use {table.without(column, np.asarray(bad))}, or another --{name} NAME"
        table.refuse(bad, column, complaint, remedy)


def _named(table: Table, name: str) -> list[str]:
    """The columns of numbers whose headers name this part of a summary."""

    def names(header: str) -> bool:
        if name in SPREADS:
            return bool(SPREADS[name].search(" ".join(words(header))))
        counts = words(header)[:1] in (("n",), ("ni",)) or words(header)[-1:] == ("size",)
        counts |= bool(WEIGHTS.evidence(header)) or TRIALS.evidence(header) == NAMED
        return counts and not mentions(header, "rates", "spreads")

    return [column for column in table.spare if names(column) and table.is_numeric(column)]
