"""The options that say how to read a user's table."""

import argparse
import os
from typing import Any

from cookbook.tables import Roles
from cookbook.tables.request import keywords

SEVERAL = {
    "group": "; with two, each pair is a group",
    "value": "; with several, each is a group",
    "trials": "; several are added up, and 1 counts each row as one",
    "exposure": "; several are added up, and 1 counts each row as one",
    "events": "; several are added up",
}


class Names(argparse.Action):
    """One or more names of columns, which the file may follow, as in `--group ward wards.csv`."""

    def __call__(self, parser: Any, args: argparse.Namespace, names: Any, flag: Any = None) -> None:
        if args.file is None and len(names) > 1 and (names[-1] == "-" or os.path.exists(names[-1])):
            *names, args.file = names
        setattr(args, self.dest, [*(getattr(args, self.dest) or []), *names])


def add_column_options(parser: argparse.ArgumentParser, roles: Roles) -> None:
    """Add the file, and the options that say how to read it."""
    parser.set_defaults(file=None)  # and not the argument's own, which would undo `Names`
    parser.add_argument(
        "file", nargs="?", default=argparse.SUPPRESS, help="CSV, TSV or xlsx; - for standard input"
    )
    several: dict[str, Any] = {"nargs": "+", "action": Names, "metavar": "NAME"}
    flag: dict[str, Any] = {"action": "store_true", "default": None}

    add = parser.add_argument_group("columns, where the header leaves doubt").add_argument
    for role in roles.options:
        form = several if role in SEVERAL else {"metavar": "NAME"}
        add(f"--{role}", **form, help=f"the {role} column{SEVERAL.get(role, '')}")
    add("--weights", metavar="NAME", help="the column that says how many cases a row stands for")
    if "events" in roles.options:
        add("--event-value", action="append", metavar="TEXT", help="the outcome that is an event")
    add("--ignore", **several, help="columns that say nothing about the fit")

    if roles.summaries:
        add = parser.add_argument_group("summary data, with a row for each group").add_argument
        add("--n", metavar="NAME", help="the number of values behind each mean; goes with --sd")
        add("--sd", metavar="NAME", help="their standard deviation")
        add("--se", metavar="NAME", help="each estimate's standard error, for a meta-analysis")
    if roles.covariates:
        add = parser.add_argument_group("case mix").add_argument
        add("--adjust", **several, help="covariates, as numbers or categories")
        add("--categorical", **several, help="those of them whose numbers are only codes")
        if "events" in roles.options:
            add(
                "--expected", metavar="NAME", help="expected events, for ratios of observed to them"
            )

    add = parser.add_argument_group("rows").add_argument
    add("--where", action="append", metavar="NAME=VALUE", help="keep these rows; != drops them")
    add("--drop-missing", **flag, help="leave out rows with a missing or suppressed value")
    add("--separate-rows", **flag, help="rows that look like totals or repeats are not")

    add = parser.add_argument_group("the file, where it leaves doubt").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header", type=int, metavar="ROW", help="the header's row, or 0 if there is none")
    add("--separator", metavar="MARK", help="the character between cells, or the word tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    add("--encoding", metavar="NAME", help="a code page, such as cp1251")


def column_options(args: argparse.Namespace, roles: Roles) -> dict[str, Any]:
    """The keywords for `read` that the user gave."""
    given = {name: getattr(args, name, None) for name in [*keywords(roles), "expected"]}
    return {name: value for name, value in given.items() if value is not None}
