"""What the caller asks of the reader: the roles to fill, and the user's options."""

import re
from dataclasses import dataclass, fields
from typing import Any, Self

from cookbook.errors import InputError
from cookbook.tables.cells import loose, texts
from cookbook.tables.roles import Roles


@dataclass
class Request:
    """`chosen` has the columns that the user named for each role, and for the weights."""

    roles: Roles
    chosen: dict[str, list[str]]
    adjust: Any = None
    categorical: Any = None
    where: Any = None
    ignore: Any = None
    event_value: Any = None
    drop_missing: bool = False
    separate_rows: bool = False
    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, roles: Roles, options: dict[str, Any]) -> Self:
        """The request that these keywords make."""
        if unknown := options.keys() - keywords(roles):
            raise InputError(f"{min(unknown)!r} is not one of the options {keywords(roles)}")
        if options.get("decimal") not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {options['decimal']!r}")
        chosen = {name: texts(options.pop(name, None)) for name in _columns(roles)}
        return cls(roles, {name: given for name, given in chosen.items() if given}, **options)

    def roles_named(self, row: list[str]) -> int:
        """How much a row sounds like the header: the roles that it names, by word or by option."""
        given = [*self.chosen.values(), texts(self.adjust)]
        typed = {loose(name) for names in given for name in names} - {"1"}
        cells = [cell for cell in row if any(role.evidence(cell) for role in self.roles.members)]
        roles = [role for role in self.roles.members if any(map(role.evidence, cells))]
        return 2 * len(typed & set(map(loose, row))) + min(len(cells), len(roles))


def keywords(roles: Roles) -> list[str]:
    """The names of all the options."""
    others = [option.name for option in fields(Request)[2 if roles.covariates else 4 :]]
    return [*_columns(roles), *others]


def with_keywords(message: str, names: list[str]) -> str:
    """A refusal, followed by the Python keyword for each of the command's options that it names."""
    named = [name for name in names if re.search(rf"--{name.replace('_', '-')}\b", message)]
    given = [f"{name}={True if getattr(Request, name, None) is False else '...'}" for name in named]
    return f"{message} (in Python: {', '.join(given)})" if given else message


def _columns(roles: Roles) -> list[str]:
    return [*roles.options, *(role.name for role in roles.optional), "weights"]
