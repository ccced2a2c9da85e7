"""Stochastic pieces as PyMC variables and Potentials."""

from dataclasses import dataclass, replace

import numpy as np

from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code, aligned
from cookbook.bugs.script.expressions import Expressions
from cookbook.bugs.script.frames import Turns
from cookbook.bugs.script.laws import Call, Law
from cookbook.bugs.script.placing import Placing


@dataclass(frozen=True)
class Unknown:
    """A PyMC variable that, flattened and with `offset` added, is these nodes of an array."""

    array: str
    nodes: np.ndarray
    offset: int = 0


class Variables:
    """`unknowns` and the terms of the `likelihood` are by their names in the PyMC model."""

    def __init__(self, placing: Placing):
        self.placing, self.page, self.storage = placing, placing.page, placing.storage
        self.unknowns: dict[str, Unknown] = {}
        self.likelihood: list[str] = []
        self._flat: dict[Piece, Code] = {}

    def write(self, write: Expressions, turns: Turns, flat: bool) -> None:
        piece, law = write.piece, Law(write)
        if piece.role is Role.OBSERVED:
            self._observed(law)
        elif piece.role is Role.IMPUTED:
            self._imputed(law, turns)
        elif flat or (law.name == "dflat" and not self._is_uniform(law)):
            self._flat[piece] = self._unknown(law, turns, law.flat(self._shape(law)))
            if not flat:
                self._limited(law, self._flat[piece], only_unknown=True)
        else:
            given, (lower, upper) = law.parameters(), law.limits()
            if law.name == "dflat":
                call = Call("pm.Uniform", (f"{lower}, {upper}",))
            else:
                call = law.truncated(given, lower, upper)
            if law.bounds and not law.bounds.truncated:
                self._censoring(law, turns, given, lower, upper)
            self._unknown(law, turns, call, law.options(lower, upper))

    def _censoring(
        self, law: Law, turns: Turns, given: list[Code], lower: Code | None, upper: Code | None
    ) -> None:
        """The likelihood is the chance of the limits. Given them, the node is truncated."""
        piece, limits = law.write.piece, [x for x in (lower, upper) if x]
        if c.library(*given, *limits) == "np":  # That chance is a constant.
            return
        is_prior = any(piece in x.parents for x in self.storage.graph.informed)
        label = self._label(piece, turns, "censored", [] if is_prior else self.likelihood)
        base = law.plain(given)
        if len(limits) == 1 and not (limits[0].random or law.family.support.discrete):
            at = (
                limits[0]
                if limits[0].axes == law.axes
                else f"np.full({self._shape(law)}, {limits[0]})"
            )
            options = f"lower={upper}, upper={lower}, observed={at}"
            self.page.write(f"pm.Censored({label}, {base.dist()}, {options})")
        else:
            chance = (
                f"bugs.log_between({base.dist(self._shape_option(law, base))}, {lower}, {upper})"
            )
            self.page.write(f"pm.Potential({label}, {chance})")

    def _is_uniform(self, law: Law) -> bool:
        return bool(law.bounds and law.bounds.truncated and len(law.bounds.given) == 2)

    def _shape(self, law: Law) -> str:
        return law.write.frame.shape(law.core)

    def _shape_option(self, law: Law, call: Call) -> str:
        free = call.head == "pm.Flat" and law.core
        return f"shape={self._shape(law)}" if call.axes != law.axes or free else ""

    def _label(self, piece: Piece, turns: Turns, word: str, into: list[str]) -> str:
        """The name as Python. In a loop each step has its own, and all are put `into` a list."""
        label = self.placing.label(piece, word)
        for counter, name in turns.stepped.items():
            times = np.unique(piece.rows.counters[counter])
            into.extend(f"{label}@{time}" for time in times)
            return f'f"{label}@{{{name} + 1}}"'
        into.append(label)
        return f'"{label}"'

    def _unknown(self, law: Law, turns: Turns, call: Call, *options: str) -> Code:
        piece, offset, labels = law.write.piece, law.family.offset, list[str]()
        array, whole = piece.array.name, self.placing.is_whole(law.write)
        plain = whole and not offset and law.core == piece.elements.shape[1:]
        if plain:
            name, labels = self.storage.name(array), [self.placing.labels(array, array)]
            label = f'"{labels[0]}"'
        else:
            name = (
                self.page.name(piece, f"{array}_index") if whole else self.placing.part_name(piece)
            )
            label = self._label(piece, turns, "index" if whole else "", labels)
        self.page.write(f"{name} = {call.named(label, self._shape_option(law, call), *options)}")
        for each in labels:
            time = int(each.rpartition("@")[2]) if turns.stepped else None
            self.unknowns[each] = Unknown(array, turns.nodes(time), offset)
        support, lower = law.family.support, law.limits(only_constant=True)[0]
        least = max(support.between[0], lower.limits[0] if lower and not offset else -np.inf)
        kind, between = int if support.discrete else float, (least, support.between[1])
        value = Code(name, c.ATOM, law.axes, law.core, kind, True, offset=offset, between=between)
        self.placing.place(law.write, value, named=True)
        if whole and offset:  # As an index, the variable itself is what is wanted.
            self.storage.tensors[array] = value
        return value

    def _observed(self, law: Law) -> None:
        piece, placing = law.write.piece, self.placing
        alone = sum(x.array is piece.array and x.random for x in self.storage.graph.pieces) == 1
        name = placing.labels(piece.array.name, "") if alone else placing.label(piece)
        self.likelihood.append(name)
        given = law.parameters()
        if law.name == "dloglik":
            term = f"{given[0]}" if given[0].random else f"pt.as_tensor({c.strong(given[0])})"
            term = term if given[0].axes == law.axes else f"pt.full({self._shape(law)}, {term})"
            self.page.write(f'pm.Potential("{name}", {term})')
            return
        data = self._data(law, law.write.constant(piece.relation.target))
        if law.family.support.discrete and (law.write.values(piece.relation.target) % 1).any():
            term = f"bugs.fractional({law.plain(given).dist()}, {data})"
            self.page.write(f'pm.Potential("{name}", {term})')
        else:
            call = law.truncated(given, *law.limits())
            self.page.write(call.named(f'"{name}"', f"observed={data.plus(-law.family.offset)}"))

    def _data(self, law: Law, data: Code) -> Code:
        data = c.with_rank(data, len(law.core), "it")
        return data if data.axes == law.axes else data.like(f"np.full({self._shape(law)}, {data})")

    def _imputed(self, law: Law, turns: Turns) -> None:
        """PyMC makes one variable of the missing elements, and joins it to the rest."""
        piece, view = law.write.piece, self.storage.constants(law.write.piece.array.name)
        whole = self.placing.is_whole(law.write)
        name = self.storage.name(piece.array.name) if whole else self.placing.part_name(piece)
        label = self.placing.labels(piece.array.name, "") if whole else self.placing.label(piece)
        data = self._data(law, law.write.subscript(piece.relation.target, view).read(view.code))
        call = law.plain(law.parameters())
        self.page.write(f"{name} = " + call.named(f'"{label}"', f"observed={data}"))
        nodes = turns.nodes()
        missing = nodes[~piece.array.known.ravel()[nodes]]
        self.unknowns[f"{label}_unobserved"] = Unknown(piece.array.name, missing)
        self.likelihood.append(f"{label}_observed")
        self.placing.place(law.write, Code(name, c.ATOM, law.axes, law.core, random=True), True)

    def density(self, write: Expressions) -> None:
        """The density of a piece that was declared flat, now that its parents are written."""
        law, value = Law(write), self._flat[write.piece]
        given, label = law.parameters(), self.placing.label(write.piece, "density")
        limits = law.limits() if law.bounds and law.bounds.truncated else (None, None)
        if law.name in ("dnorm", "dmnorm") and limits == (None, None):
            # In this form, derive finds the same conjugate pairs as in the node's own density.
            mean = given[0].like(f"{given[0].within(c.SUM)} - {value}", c.SUM)
            zeros = f"observed=np.zeros({self._shape(law)})"
            self.page.write(law.plain([mean, given[1]]).named(f'"{label}"', zeros))
        elif law.name != "dflat":
            dist = law.truncated(given, *limits).dist()
            self.page.write(
                f'pm.Potential("{label}", bugs.logp({dist}, {replace(value, offset=0)}))'
            )
        if limits == (None, None) or law.name == "dflat":
            self._limited(law, value, only_unknown=not law.family.support.discrete)

    def _limited(self, law: Law, value: Code, only_unknown: bool) -> None:
        """Keep a flat variable within those limits that its transform does not hold."""
        held = law.limits(only_constant=True) if only_unknown else (None, None)
        tests = [
            f"({replace(value, offset=0)} {sign} {limit.within(c.SUM)})"
            for limit, done, sign in zip(law.limits(), held, (">=", "<="), strict=True)
            if limit and not done
        ]
        if tests:
            self._constraint(law.write.piece, " & ".join(tests), "limits")

    def constraint(self, write: Expressions) -> None:
        holds = write(write.piece.relation.value)
        self._constraint(write.piece, f"{aligned(holds, write.frame.axes)}", "constraint")

    def _constraint(self, piece: Piece, holds: str, word: str) -> None:
        label = self.placing.label(piece, word)
        self.page.write(f'pm.Potential("{label}", pt.where({holds}, np.float64(0), -np.inf))')
