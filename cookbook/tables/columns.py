"""Which column plays which role: by option, or by a header that leaves no doubt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from cookbook.errors import InputError
from cookbook.tables.roles import EXPOSURE, GROUP, OPPOSITES, VALUE, Role, Roles

DERIVED = {"rate", "ratio", "percent", "percentage", "pct", "%", "per", "proportion", "share"}
REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "date"}
NOT_A_COUNT = {"expected", "predicted", "year", "age", "mortality", "incidence", "prevalence"}
NOT_AT_RISK = {"age", "old", "since", "warranty", "repair", "down", "downtime", "idle", "lost"}
PERIODS = {"year", "quarter", "month", "week", "day", "term", "semester", "period"}
IDENTIFIER = {"id", "name", "code", "label"}
COUNTING = {"count", "total", "number", "num", "no", "nr", "n"}
QUALIFIER = re.compile(r" (?:in|at|after|within|by|for|on|to|with|since) .*")
NAMED, HINTED = 2, 1


@dataclass(frozen=True)
class Request:
    """The roles to fill, and the names of the columns that the user chose for some."""

    roles: Roles
    chosen: Mapping[str, str] = field(default_factory=dict)

    def recognised(self, header: Sequence[str]) -> int:
        """How much a row of cells sounds like the header: the roles named, a choice twice."""
        chosen = sum(bool(_find(name, header)) for name in self.chosen.values() if name != "1")
        rest = [role for role in self.roles.members if role.name not in self.chosen]
        cells = sum(any(_fit(cell, role) for role in rest) for cell in header)
        return 2 * chosen + min(cells, sum(any(_fit(c, role) for c in header) for role in rest))

    def columns(self, header: Sequence[str], numeric: Sequence[bool]) -> dict[str, int]:
        """Each role's position, given the header and which columns hold numbers.

        Trials or exposure is left out if each row counts as one, and ``"non_events"`` may stand
        in for trials.
        """
        found: dict[str, int] = {}
        waiting = [role for role in self.roles.members if role.name not in self.chosen]
        for role_name, name in self.chosen.items():
            if name == "1" and role_name in ("trials", "exposure") and name not in header:
                continue
            position = _only(name, header, role_name)
            if position in found.values():
                raise InputError(f"column {header[position]!r} cannot be used for two roles")
            found[role_name] = position

        while waiting:
            free = [i for i in range(len(header)) if i not in found.values()]
            rivals = {role: self._named(role, header, numeric, free) for role in waiting}
            if not any(rivals.values()):
                rivals = {role: _left_over(role, header, numeric, free) for role in waiting}
            lists = list(rivals.values())
            sure = [role for role, c in rivals.items() if len(c) == 1 and lists.count(c) == 1]
            if sure:
                found[sure[0].name] = rivals[sure[0]][0]
                waiting.remove(sure[0])
            elif lists == [[]] and waiting[0].name == "trials":
                return found | _without_trials(waiting[0], header, numeric, free, found["events"])
            else:
                role = max(waiting, key=lambda role: len(rivals[role]))
                raise undecided(role.name, header, rivals[role])
        return found

    def _named(
        self, role: Role, header: Sequence[str], numeric: Sequence[bool], free: list[int]
    ) -> list[int]:
        def fit(i: int) -> int:
            own, best = _fit(header[i], role), max(_fit(header[i], r) for r in self.roles.members)
            return own if own == best else 0

        fits = [i for i in free if fit(i)]
        best = [i for i in fits if fit(i) == max(map(fit, fits))]
        if role is not GROUP:
            return [i for i in best if numeric[i]] or best
        # An "id" or a "name" may be a pupil's, with the school in any other column of text.
        if best and fit(best[0]) == HINTED and (numeric[best[0]] or VALUE in self.roles.members):
            return [i for i in free if i in best or not (numeric[i] or _noun(header[i]) in REMARKS)]
        return best


def undecided(role: str, header: Sequence[str], rivals: Sequence[int] = ()) -> InputError:
    """The error for a role that has several possible columns, or none."""
    if len(rivals) > 1:
        names = [header[i] for i in rivals]
        if len(set(names)) == 1:
            return InputError(f"{len(names)} columns are named {names[0]!r}; rename all but one")
        return InputError(f"{role} could be any of {_list(names)}; choose with --{role} NAME")
    ones = f", or --{role} 1 if each row counts as one" if role in ("trials", "exposure") else ""
    return InputError(
        f"cannot tell which column is {role} among {_list(header)}; use --{role} NAME{ones}"
    )


def _only(name: str, header: Sequence[str], role: str) -> int:
    matches = _find(name, header)
    if not matches:
        raise InputError(f"--{role}: there is no column {name!r} among {_list(header)}")
    if len(matches) > 1:
        raise undecided(role, header, matches)
    return matches[0]


def _find(name: str, header: Sequence[str]) -> list[int]:
    def loose(text: str) -> str:
        return re.sub(r"[\s_-]+", "", text).casefold()

    exact = [i for i, cell in enumerate(header) if cell == name]
    return exact or [i for i, cell in enumerate(header) if loose(cell) == loose(name)]


def _left_over(
    role: Role, header: Sequence[str], numeric: Sequence[bool], free: list[int]
) -> list[int]:
    if role is GROUP:
        text = [i for i in free if not (numeric[i] or _noun(header[i]) in REMARKS)]
        return text or free
    usable = [i for i in free if role.inferred and numeric[i] and not _barred(header[i], role)]
    # If only a year is left, the values are in a column that does not read as numbers.
    dated = role is VALUE and all(PERIODS.issuperset(_words(header[i]) or "?") for i in usable)
    return [] if dated else usable


def _without_trials(
    trials: Role, header: Sequence[str], numeric: Sequence[bool], free: list[int], events: int
) -> dict[str, int]:
    """The column of non-events; or nothing, for a row per patient, which the values must prove."""
    noun = _noun(header[events])
    opposites = {f"non{noun}", f"not{noun}"}.union(
        *(b if noun in a else a for a, b in OPPOSITES if noun in a | b)
    )
    others = [i for i in free if numeric[i] and not _barred(header[i], trials)]
    non_events = [i for i in others if _noun(header[i]) in opposites]
    if len(non_events) == 1:
        return {"non_events": non_events[0]}
    # "died" is one patient's outcome, but rare "deaths" beside another number may be out of it.
    if others and noun.endswith("s") and noun != "success":
        raise undecided("trials", header)
    return {}


def _fit(name: str, role: Role) -> int:
    if _barred(name, role):
        return 0
    words, noun = role.words.split(), _noun(name)
    if noun in words or (role is GROUP and noun.removesuffix("s") in words):
        return NAMED
    # "hours run" is as much a time as "test hours"; "operations cancelled" is not the operations.
    leads = not set(words).isdisjoint(_words(name)[:1])
    if leads and role is EXPOSURE:
        return NAMED
    return HINTED if noun in role.hints.split() or (leads and role.inferred) else 0


def _barred(name: str, role: Role) -> bool:
    words = set(_words(name))
    if role is not GROUP and words & (IDENTIFIER | {"date", "unnamed"}):
        return True
    if role is EXPOSURE:
        return bool(words & DERIVED or (words & NOT_AT_RISK and "expected" not in words))
    return role.count and bool(words & (DERIVED | NOT_A_COUNT))


@lru_cache(4096)
def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return tuple(re.findall(r"[^\W\d_]+|%", re.sub(r"\b(non|not)[\s_-]", r"\1", spaced)))


@lru_cache(4096)
def _noun(name: str) -> str:
    """What a header is about: "deaths", for "No. of hospital deaths within 30 days (2020)"."""
    words = _words(re.sub(r"[(\[].*?[)\]]", " ", name))
    if "expected" in words:
        return "expected"
    main, *rest = QUALIFIER.sub("", " ".join(words)).split(" of ", 1)
    words = tuple((rest[0] if rest and main in IDENTIFIER | COUNTING else main).split())
    if len(words) > 1 and words[-1] in IDENTIFIER | COUNTING:
        plural = words[-1] == "count" and not words[-2].endswith(("s", "ed"))
        return words[-2] + "s" * plural
    return words[-1] if words else ""


def _list(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + ", ..." * (len(names) > 12)
