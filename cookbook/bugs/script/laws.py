"""The PyMC distribution of a stochastic piece, with its truncation."""

import re
from dataclasses import dataclass, replace

import numpy as np

from cookbook.bugs.graph.pieces import Role
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code, aligned
from cookbook.bugs.language.distributions import BINARY, CLASS, DISTRIBUTIONS, parameters
from cookbook.bugs.language.syntax import Expr, Ref, is_call, references, walk
from cookbook.bugs.script.expressions import Expressions
from cookbook.errors import InputError

LARGEST_COUNT = "10**9"


@dataclass(frozen=True)
class Call:
    """A distribution's class and arguments. Its value has these `axes` unless given a shape."""

    head: str
    arguments: tuple[str, ...]
    axes: tuple[int, ...] = ()

    def named(self, label: str, *more: str) -> str:
        return f"{self.head}({', '.join(filter(None, [label, *self.arguments, *more]))})"

    def dist(self, *more: str) -> str:
        return replace(self, head=f"{self.head}.dist").named("", *more)


class Law:
    """The right side of a stochastic statement, in PyMC's terms."""

    def __init__(self, write: Expressions):
        self.write, relation = write, write.piece.relation
        self.name, self.args = relation.distribution.name, relation.distribution.args
        self.family, self.axes = DISTRIBUTIONS[self.name], write.frame.axes
        self.core = write.piece.elements.shape[1:]
        if self.family.multivariate:
            self.core = c.with_rank(
                Code("", core=self.core, random=True), self.family.ranks[0], "it"
            ).core
        self.bounds = relation.bounds

    def parameters(self) -> list[Code]:
        codes = [self.write(x) for x in self.args]
        found = parameters(self.name, codes, self.axes, self._sums_to_one())
        if self.family.multivariate and found[0].core != self.core:
            sides = f"{c.described(self.core)}, but {self.name} gives {c.described(found[0].core)}"
            raise InputError(f"the left side is {sides}")
        return found

    def limits(self, only_constant: bool = False) -> tuple[Code | None, Code | None]:
        def limit(x: Expr | None) -> Code | None:
            if x is None or (only_constant and not self._is_constant(x)):
                return None
            code = c.with_rank(c.numeric(self.write(x)), 0, "a limit")
            return aligned(code, self.axes).plus(-self.family.offset)

        return (limit(self.bounds.lower), limit(self.bounds.upper)) if self.bounds else (None, None)

    def _is_constant(self, x: Expr) -> bool:
        piece = self.write.piece
        return not x.counters and bool(piece.evaluator.value(x, piece.rows).known.all())

    def plain(self, given: list[Code]) -> Call:
        family = self.family
        if self.name in ("dnorm", "dlnorm", "dt") and given[1].axes and self._is_weighted():
            arguments = re.sub(r"(tau|lam)=\{1\}", "sigma={1:a} ** -0.5", family.arguments)
            family = replace(family, arguments=arguments)
        return Call(family.head, (family.written(given),), c.axes_of(*given))

    def _is_weighted(self) -> bool:
        """Whether the precision is like w[i] / sigma^2, whose sign PyTensor fails to simplify."""
        x, reads = self.args[1], self.write.reads
        if isinstance(x, Ref) and len(reads[x].owners) == 1:
            (owner,) = reads[x].owners
            x, reads = owner.relation.value, owner.reads
        unknown = [ref for ref in references(x) if ref in reads and reads[ref].random]
        values = [piece.relation.value for ref in unknown for piece in reads[ref].owners]
        divided = any(is_call(y, "/") for y in walk(x, *values))
        return divided and bool(unknown) and not any(ref.counters for ref in unknown)

    def truncated(self, given: list[Code], lower: Code | None, upper: Code | None) -> Call:
        if not (lower or upper):
            return self.plain(given)
        axes = c.axes_of(*given, *filter(None, [lower, upper]))
        limits = tuple(f"{key}={x}" for key, x in [("lower", lower), ("upper", upper)] if x)
        halved = lower and lower.literal == 0 and not upper and given[0].literal == 0
        if self.name == "dnorm" and halved:
            return Call("pm.HalfNormal", (f"tau={given[1]}",), axes)
        if self.name == "dnorm":
            return Call("pm.TruncatedNormal", (*self.plain(given).arguments, *limits), axes)
        if self.name == "dt" and halved:
            return Call("pm.HalfStudentT", (f"nu={given[2]}, lam={given[1]}",), axes)
        return Call("pm.Truncated", (self.plain(given).dist(), *limits), axes)

    def options(self, lower: Code | None, upper: Code | None) -> str:
        """PyMC keeps a truncated variable within its limits, but not within its own support."""
        if self.family.support.discrete and (lower or upper):
            return 'initval="support_point"'  # A draw, which is by rejection, might never come.
        ends = [
            self._end(x, own)
            for x, own in zip((lower, upper), self.family.support.between, strict=True)
        ]
        wider = sum(x is not None and x != "None" for x in ends) > bool(lower) + bool(upper)
        if None in ends or not (wider and (lower or upper)):
            return ""
        return f"default_transform=pm.distributions.transforms.Interval({ends[0]}, {ends[1]})"

    @staticmethod
    def _end(limit: Code | None, own: float) -> str | None:
        if limit:
            return None if limit.axes or limit.random else f"{limit}"
        return f"{own:g}" if np.isfinite(own) else "None"

    def flat(self, shape: str) -> Call:
        """A variable that can take any value that the node can, with a constant density."""
        support = self.family.support
        if support is BINARY:
            return Call("pm.Bernoulli", ("0.5",))
        if support is CLASS:
            classes = self.write.values(self.args[0])[0].size
            return Call("pm.Categorical", (f"np.full({classes}, 1 / {classes})",))
        if self.name == "ddirch":
            return Call("pm.Dirichlet", (f"np.ones({self.core[0]})",))
        if self.name in ("dmulti", "dwish", "car.normal"):
            raise InputError(f"{self.name} is not supported in a recurrence as long as this")
        if support.discrete:
            return Call(
                "pm.DiscreteUniform", (f"0, {LARGEST_COUNT}, initval=np.ones({shape}, int)",)
            )
        limits = self.limits(only_constant=True)
        lower, upper = (self._end(x, own) for x, own in zip(limits, support.between, strict=True))
        if (lower, upper) in [("None", "None"), ("0", "None")]:
            return Call("pm.HalfFlat" if lower == "0" else "pm.Flat", ())
        if "None" not in (lower, upper):
            return Call("pm.Uniform", (f"{lower}, {upper}",))
        start = f"{lower} + 1" if upper == "None" else f"{upper} - 1"
        interval = f"default_transform=pm.distributions.transforms.Interval({lower}, {upper})"
        return Call("pm.Flat", (interval, f"initval=np.full({shape}, {start}, float)"))

    def _sums_to_one(self) -> bool:
        """Whether the weights are sure to: they are constants that do, or a whole Dirichlet."""
        named = dict(zip(self.family.names, self.args, strict=True))
        if not isinstance(ref := named.get("weights"), Ref):
            return False
        read, array = self.write.reads[ref], self.write.storage.graph.arrays[ref.name]
        if not read.fixed and not (ref.indices[-1] is None or is_call(ref.indices[-1], ":")):
            return False
        values, rng = np.append(array.values, 0), np.random.default_rng(0)
        for piece in read.owners:
            if piece.role is Role.UNKNOWN and is_call(piece.relation.value, "ddirch"):
                nodes = piece.elements.reshape(piece.rows.size, -1)
                values[nodes] = rng.dirichlet(np.ones(nodes.shape[1]), len(nodes))
        rows = values[read.elements].reshape(-1, max(self.write.values(ref)[0].size, 1))
        return bool((abs(rows.sum(axis=1) - 1) < 1e-12).all())
