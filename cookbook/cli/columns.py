"""The options that say how to read a user's table."""

import argparse

from cookbook.tables import Roles


def add_column_options(parser: argparse.ArgumentParser, roles: Roles) -> None:
    """Add the file, and the options that say how to read it."""
    parser.add_argument("file", nargs="?", help="CSV, TSV or xlsx; - for standard input")
    group = parser.add_argument_group("reading the file, where it leaves doubt")
    for role in roles.options:
        ones = "; 1 if each row counts as one" if role in ("trials", "exposure") else ""
        group.add_argument(f"--{role}", metavar="NAME", help=f"the {role} column{ones}")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    group.add_argument("--encoding", metavar="NAME", help="a code page, such as cp1251")


def column_options(args: argparse.Namespace, roles: Roles) -> dict[str, str]:
    """The keywords for `read` that the user gave."""
    given = {name: getattr(args, name) for name in (*roles.options, "sheet", "decimal", "encoding")}
    return {name: value for name, value in given.items() if value is not None}
