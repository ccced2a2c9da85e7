"""The text of a part as LLVM instructions.

Numba could compile the text as it stands, but it spends most of its time finding out what the text
already shows: the flow of control, and one type for each name. So the statements are read here, in
order, and Numba is asked only for the code of each operator and call.
"""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cookbook.gibbs.compiler.runtime import PART
from cookbook.gibbs.compiler.sections import with_sections

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.Pow: operator.pow, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.USub: operator.neg, ast.Invert: operator.invert,
    ast.Not: operator.not_, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
MEMORY = types.MemInfoPointer(types.voidptr)
NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64}

# Most loops are short and run once a sweep, so copies of their bodies would only slow the compile.
LOOP_HINTS = {"llvm.loop.unroll.count": 1, "llvm.loop.interleave.count": 1}


class Value(NamedTuple):
    """An LLVM value, or the address of one, with its Numba type."""

    code: Any
    type: Any


class Array(NamedTuple):
    data: Any
    shape: list[Any]
    strides: list[Any]
    tag: Any  # on each load and store, so that LLVM need not test whether two arrays overlap


def emitted(text: str, namespace: Mapping[str, Any]) -> Any:
    """The function in `text`, as something that a Numba function can call."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (function,) = ast.parse(text).body
        assert isinstance(function, ast.FunctionDef)
        given = list(map(Value, arguments, signature.args))
        return Emitter(context, builder, namespace).function(function, given)

    return intrinsic(lambda _, table, done, thin, sweeps: (PART, build))


class Emitter:
    """Knows assignments, `for ... in range(n)`, `while`, operators, calls and indices from zero.

    A name keeps the type of its first value. No index is checked, and two arrays with different
    names must not overlap if either is written to.
    """

    def __init__(self, context: Any, builder: Any, namespace: Mapping[str, Any]):
        self.context, self.builder, self.namespace = context, builder, namespace
        self.values: dict[str, Value] = {}  # of the names that are assigned once
        self.slots: dict[str, Value] = {}  # where the others are kept
        self.arrays: dict[str, Array] = {}
        self.owned: list[Value] = []  # the last result of each call that allocates
        self.functions: dict[tuple[Any, ...], tuple[Any, Any]] = {}

    def function(self, node: ast.FunctionDef, arguments: Sequence[Value]) -> Any:
        targets = (x for x in ast.walk(node) if isinstance(getattr(x, "ctx", None), ast.Store))
        self.assignments = Counter(x.id for x in targets if isinstance(x, ast.Name))
        for parameter, value in zip(node.args.args, arguments, strict=True):
            self.assign(ast.Name(parameter.arg), value)
        *body, last = node.body
        self.run(with_sections(body))
        for address, kind in self.owned:
            self.context.nrt.decref(self.builder, kind, self.builder.load(address))
        assert isinstance(last, ast.Return)
        return self.cast(self.value(last.value), PART.return_type)

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign([target], value):
                    self.assign(target, self.value(value))
                case ast.AugAssign(target, op, value):
                    self.assign(target, self.value(ast.BinOp(target, op, value)))
                case ast.Expr(value):
                    self.value(value)
                case ast.For(index, ast.Call(ast.Name("range"), [length]), body):
                    self.loop(index, self.cast(self.value(length), types.intp), body)
                case ast.While(test, body):
                    self.repeat(test, body)
                case ast.With(_, body):
                    self.apart(body)
                case _:
                    raise NotImplementedError(ast.unparse(statement))

    def loop(self, index: ast.expr, length: Any, body: Sequence[ast.stmt]) -> None:
        with cgutils.for_range(self.builder, length) as loop:
            self.assign(index, Value(loop.index, types.intp))
            self.run(body)
            last = self.builder.block
        module = self.builder.module
        hints = [module.add_metadata([name, cgutils.int32_t(n)]) for name, n in LOOP_HINTS.items()]
        # LLVM knows a loop by a node that refers to itself.
        node = ir.MDValue(module, hints, name=str(len(module.metadata)))
        node.operands = (node, *hints)
        last.terminator.set_metadata("llvm.loop", node)

    def repeat(self, test: ast.expr, body: Sequence[ast.stmt]) -> None:
        builder = self.builder
        start, again, end = (builder.append_basic_block() for _ in range(3))
        builder.branch(start)
        builder.position_at_end(start)
        builder.cbranch(self.cast(self.value(test), types.boolean), again, end)
        builder.position_at_end(again)
        self.run(body)
        builder.branch(start)
        builder.position_at_end(end)

    def apart(self, body: Sequence[ast.stmt]) -> None:
        """A section as a function, which leaves all that it assigns at addresses it is given."""
        names = {x.id for line in body for x in ast.walk(line) if isinstance(x, ast.Name)}
        given = {x: self.value(ast.Name(x)) for x in sorted(names & {*self.values, *self.slots})}
        targets = (x for line in body for x in getattr(line, "targets", ()))
        changed = sorted(names & {*self.slots} | {x.id for x in targets if isinstance(x, ast.Name)})
        kinds = [x.type for x in given.values()] + [types.voidptr] * len(changed)

        module, convention = self.builder.module, self.context.call_conv
        signature = convention.get_function_type(types.none, kinds)
        function = ir.Function(module, signature, module.get_unique_name("section"))
        function.linkage = "internal"
        function.attributes.add("noinline")
        builder = ir.IRBuilder(function.append_basic_block())
        inner = Emitter(self.context, builder, self.namespace)
        inner.assignments, inner.functions = self.assignments, self.functions
        arguments = convention.decode_arguments(builder, kinds, function)
        for name, code, kind in zip(given, arguments, kinds, strict=False):
            inner.assign(ast.Name(name), Value(code, kind))
        inner.run(body)
        results = [inner.value(ast.Name(name)) for name in changed]
        for x, address in zip(results, arguments[len(given) :], strict=True):
            builder.store(x.code, builder.bitcast(address, x.code.type.as_pointer()))
        convention.return_native_none(builder)

        slots = [self.slot(x.type) for x in results]
        codes = [x.code for x in given.values()]
        codes += [self.builder.bitcast(x.code, cgutils.voidptr_t) for x in slots]
        status, _ = convention.call_function(self.builder, function, types.none, kinds, codes)
        with cgutils.if_unlikely(self.builder, status.is_error):
            convention.return_status_propagate(self.builder, status)
        for name, (address, kind) in zip(changed, slots, strict=True):
            self.assign(ast.Name(name), Value(self.builder.load(address), kind))

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name) if self.assignments[name] > 1:
                if name not in self.slots:
                    self.slots[name] = self.slot(value.type)
                address, kind = self.slots[name]
                self.builder.store(self.cast(value, kind), address)
            case ast.Name(name):
                self.values[name] = value
                if isinstance(value.type, types.Array):
                    self.arrays[name] = self.unpacked(name, value)
            case ast.Subscript(ast.Name(name), index):
                address, kind = self.element(name, index)
                data = self.context.get_value_as_data(self.builder, kind, self.cast(value, kind))
                self.builder.store(data, address).set_metadata("tbaa", self.arrays[name].tag)

    def value(self, node: Any) -> Value:
        builder = self.builder
        match node:
            case ast.Name(name) if name in self.values:
                return self.values[name]
            case ast.Name(name) if name in self.slots:
                address, kind = self.slots[name]
                return Value(builder.load(address), kind)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.call(OPERATORS[type(op)], [left, right])
            case ast.UnaryOp(op, operand):
                return self.call(OPERATORS[type(op)], [operand])
            case ast.Call(function, arguments):
                return self.call(self.constant(function), arguments)
            case ast.Attribute(ast.Name(name), attribute) if name in self.values:
                code, kind = self.values[name]
                get = self.context.get_getattr(kind, attribute)
                found = self.context.typing_context.resolve_getattr(kind, attribute)
                return Value(get(self.context, builder, kind, code, attribute), found)
            case ast.Subscript(ast.Attribute(ast.Name(name), "shape"), ast.Constant(int(k))):
                return Value(self.arrays[name].shape[k], types.intp)
            case ast.Subscript(ast.Name(name), index) if name in self.arrays:
                address, kind = self.element(name, index)
                (data := builder.load(address)).set_metadata("tbaa", self.arrays[name].tag)
                return Value(self.context.get_data_as_value(builder, kind, data), kind)
            case ast.Subscript(whole, ast.Constant(k)):
                code, kind = self.value(whole)
                return Value(builder.extract_value(code, k), kind[k])
            case ast.Tuple(entries):
                return self.packed([self.value(x) for x in entries])
        number = self.constant(node)
        return Value(self.context.get_constant(kind := NUMBERS[type(number)], number), kind)

    def constant(self, node: Any) -> Any:
        """The Python object behind a literal, or behind a name such as `math.exp`."""
        if isinstance(node, ast.Constant):
            return node.value
        first, *rest = ast.unparse(node).split(".")
        return reduce(getattr, rest, self.namespace[first])

    def call(self, function: Any, arguments: Sequence[ast.expr]) -> Value:
        values = [self.value(x) for x in arguments]
        key = (function, *(x.type for x in values))
        if key not in self.functions:
            typing = self.context.typing_context
            kind = typing.resolve_value_type(function)
            signature = typing.resolve_function_type(kind, key[1:], {})
            self.functions[key] = signature, self.context.get_function(kind, signature)
        signature, write = self.functions[key]
        if isinstance(signature.args[0], types.StarArgTuple | types.StarArgUniTuple):
            values = [self.packed(values)]
        given = list(map(self.cast, values, signature.args))
        result = Value(write(self.builder, given), signature.return_type)
        model = self.context.data_model_manager[result.type]
        if model.contains_nrt_meminfo() and not getattr(function, "borrows", False):
            for _, memory in self.context.nrt.get_meminfos(self.builder, result.type, result.code):
                self.owned.append(slot := self.slot(MEMORY))
                self.context.nrt.decref(self.builder, MEMORY, self.builder.load(slot.code))
                self.builder.store(memory, slot.code)
        return result

    def packed(self, values: Sequence[Value]) -> Value:
        kind = types.Tuple([x.type for x in values])
        return Value(self.context.make_tuple(self.builder, kind, [x.code for x in values]), kind)

    def cast(self, value: Value, kind: Any) -> Any:
        return self.context.cast(self.builder, value.code, value.type, kind)

    def slot(self, kind: Any) -> Value:
        """Room for a value, which is zero until it is assigned."""
        return Value(cgutils.alloca_once(self.builder, self.context.get_value_type(kind)), kind)

    def unpacked(self, name: str, value: Value) -> Array:
        array = self.context.make_array(value.type)(self.context, self.builder, value.code)
        shape, strides = (
            cgutils.unpack_tuple(self.builder, x) for x in (array.shape, array.strides)
        )
        add, zero = self.builder.module.add_metadata, cgutils.intp_t(0)
        own = add([name, add(["arrays"]), zero])
        return Array(array.data, shape, strides, add([own, own, zero]))

    def element(self, name: str, index: ast.expr) -> Value:
        entries = index.elts if isinstance(index, ast.Tuple) else [index]
        places = [self.cast(self.value(i), types.intp) for i in entries]
        (data, shape, strides, _), kind = self.arrays[name], self.values[name].type
        address = cgutils.get_item_pointer2(
            self.context, self.builder, data, shape, strides, kind.layout, places
        )
        return Value(address, kind.dtype)
