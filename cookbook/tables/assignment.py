"""Which columns play which role. A role needs evidence, and a doubt is never guessed away."""

from cookbook.errors import InputError
from cookbook.tables.roles import ESTIMATE, EVENTS, GROUP, NAMED, VALUE, Role, about, describes
from cookbook.tables.summaries import find_summaries, summarised
from cookbook.tables.table import SPARE, Table, check_size, listed, option

SIZES = ("trials", "exposure")


def assign(table: Table) -> None:
    """Give every role its columns: by option, then by header, then by elimination."""
    found = table.columns
    for name, typed in table.request.chosen.items():
        ones = name in SIZES and typed == ["1"] and "1" not in table.cells
        columns = [] if ones else table.find(typed, name)
        if twice := [column for column in columns if column in table.covariates]:
            raise InputError(f"column {twice[0]!r} is the {name}, so --adjust cannot name it")
        if columns and columns in found.values():
            raise InputError(f"column {columns[0]!r} cannot be used for two roles")
        found[name] = columns
    find_summaries(table)
    while waiting := [role for role in _roles(table) if role.name not in found]:
        rivals = {role: _named(table, role) for role in waiting}
        if not any(rivals.values()):
            rivals = {role: _left_over(table, role, len(waiting) == 1) for role in waiting}
        lists = list(rivals.values())
        if sure := [role for role, c in rivals.items() if len(c) == 1 and lists.count(c) == 1]:
            found[sure[0].name] = rivals[sure[0]]
        elif lists == [[]] and waiting[0].name == "trials":
            found["trials"] = []  # the events must now show that they need none
        else:
            role = max(waiting, key=lambda role: (len(rivals[role]), role is EVENTS))
            raise undecided(table, role, rivals[role])
    if "value" in found and "group" not in table.request.chosen and _may_be_values(table):
        raise undecided(table, GROUP, [])
    check_size(0, table.distinct(*table.group), SPARE)


def undecided(table: Table, role: Role, rivals: list[str]) -> InputError:
    """The error for a role that has several possible columns, or none."""
    remedy = f"--{role.name} NAME"
    columns = [column for column in table.cells if not table.numbers_rows(column)]
    wide = rivals if role is VALUE and rivals else columns
    if VALUE in _roles(table) and wide[1:] and all(map(table.is_numeric, wide)):
        remedy += f", or {option('value', *wide)} if each column is a group"
    elif role is GROUP and rivals:
        remedy += f", or {option('group', *rivals[:2])} if each pair is a group"
    elif role.name in SIZES:
        remedy += f", or --{role.name} 1 if each row counts as one"
    if len(rivals) > 1:
        remedy += ", or name several to add them up" * role.count
        return InputError(f"{role.name} could be any of {listed(rivals)}; choose with {remedy}")
    what = f"a count of {role.name}, and not a rate or the like" if role.count else role.name
    return InputError(f"none of {listed(table.cells)} is clearly {what}; use {remedy}")


def _roles(table: Table) -> list[Role]:
    members = table.request.roles.members
    return [ESTIMATE if role is VALUE and summarised(table) else role for role in members]


def _named(table: Table, role: Role) -> list[str]:
    """The columns whose headers name this role best, and no other role better."""
    roles = _roles(table)
    fit = {column: role.evidence(column) for column in table.spare}
    fit = {c: own for c, own in fit.items() if 0 < own == max(r.evidence(c) for r in roles)}
    best = [column for column in fit if fit[column] == max(fit.values())]
    if role is not GROUP:
        return [column for column in best if role.count or table.is_numeric(column)]
    if NAMED not in fit.values():  # a state may be a mere address, with the group in other text
        return []
    best = [column for column in best if table.distinct(column) > 1] or best
    first = min(best, key=lambda c: (table.is_numeric(c), c.lower().endswith(("id", "code"))))
    # A code that goes with the name is no rival to it, but a town is if two share a St Mary's.
    rivals = [c for c in best if (table.strata(c) != table.strata(first)).any()]
    places = [c for c in fit if c not in best and table.distinct(c, first) > table.distinct(first)]
    return [first, *rivals, *places]


def _left_over(table: Table, role: Role, last: bool) -> list[str]:
    """The columns that could play a role which no header names."""
    if role is GROUP:
        left = [c for c in table.spare if not about(c, "periods", "remarks", "causes")]
        labels = [c for c in left if GROUP.evidence(c) or not table.is_numeric(c)]
        if not last:  # the numbers are for the other roles, until those have theirs
            return labels
        codes = [c for c in left if c not in labels and 2 * table.distinct(c) <= len(table.cells)]
        # Dates or row numbers can stand for groups only beside counts that are plainly named.
        plain = all(map(EVENTS.evidence, table.columns.get("events", [""])))
        return labels + codes or (table.spare or table.unused) * plain
    kinds = ["persons", "periods"] if role.count or role.name == "value" else ["persons"]
    left = [c for c in table.spare if not (describes(c) or about(c, *kinds))]
    return left if role.inferred and not all(map(role.rules_out, left)) else []


def _may_be_values(table: Table) -> bool:
    """Whether the group's column may hold measurements, as in "control, treatment"."""
    [group], [value] = table.group, table.columns["value"]
    if summarised(table) and GROUP.evidence(group):
        return False
    if not table.is_numeric(group) or (VALUE.evidence(value) and GROUP.evidence(group) == NAMED):
        return False
    codes = [(len(code), code) for code in table.labels(group).categories]
    orderly = codes == sorted(codes) or "value" in table.request.chosen
    return not orderly or len(table.cells) < 2 * len(codes)  # codes for groups recur
