"""What generated code calls."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, reduce
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from pytensor import config

HANDLE = 5  # the entries of a table that stand for the generator
CACHE_LINE = 64
PART = types.int64(types.int64[::1], types.int64, types.int64, types.int64)
PLAN = types.int64(types.int64[:, ::1], types.int64, types.int64, types.int64)

entry = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def cached(dispatcher: Any) -> Any:
    if config.numba__cache:
        with suppress(RuntimeError):  # Numba found no folder that it may write to
            dispatcher.enable_caching()
    return dispatcher


def helper(function: Callable[..., Any], **more: Any) -> Any:
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cached(numba.njit(function, **options, **more))


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that becomes part of the loop that calls it."""
    return helper(function, forceinline=True, fastmath={"contract"})


def handle(rng: np.random.Generator) -> list[int]:
    """Addresses that stand for `rng` while it lives. Numba is slow to accept `rng` itself."""
    c = rng.bit_generator.ctypes
    functions = [c.next_uint64, c.next_uint32, c.next_double]
    return [id(rng), c.state_address, *(int(np.frombuffer(f, np.intp)[0]) for f in functions)]


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: Any, owner: Any) -> Any:
    strides = [context.get_constant(types.intp, np.dtype(str(kind.dtype)).itemsize)]
    for length in shape[::-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(array, data(array.data.type), shape, strides[1:], strides[-1], meminfo=owner)
    return array._getvalue()


@cache
def array_reader(dtype: str, ndim: int) -> Any:
    """read(table, k): the array whose address is table[k], and whose lengths come after it."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, args[0])
        start = builder.gep(table.data, [args[1]])
        address, *shape = (builder.load(cgutils.gep(builder, start, k)) for k in range(ndim + 1))
        return array_at(context, builder, kind, partial(builder.inttoptr, address), shape, None)

    reader = intrinsic(lambda _, table, k: (kind(table, types.int64), build))
    reader.borrows = True  # so there is nothing to free
    return reader


@cache
def array_maker(dtype: str, ndim: int) -> Any:
    """make(shape): an empty array."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C")

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        shape = cgutils.unpack_tuple(builder, args[0])
        size = reduce(builder.mul, shape, cgutils.intp_t(np.dtype(dtype).itemsize))
        owner = context.nrt.meminfo_alloc_aligned(builder, size, CACHE_LINE)
        data = partial(builder.bitcast, context.nrt.meminfo_data(builder, owner))
        return array_at(context, builder, kind, data, shape, owner)

    return intrinsic(lambda _, shape: (kind(types.Tuple([types.int64] * ndim)), build))


table_at, flag_at = array_reader("int64", 1), array_reader("bool", 0)


@intrinsic
def call_part(_: Any, address: Any, table: Any, done: Any, thin: Any, sweeps: Any) -> Any:
    """Call the compiled part at `address`, and pass on what it raises."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(PART.return_type, PART.args).as_pointer()
        status, work = convention.call_function(
            builder, builder.inttoptr(args[0], kind), PART.return_type, PART.args, args[1:]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return work

    return PART.return_type(types.int64, *PART.args), build


@cached
@entry
def run_parts(plan: np.ndarray, done: int, thin: int, sweeps: int) -> int:
    """Sweeps of several parts, each with a row of `plan`.

    A row holds the part's address, its table's address and length, and the row that comes next.
    If a repetition starts there, it also holds the address of its flag, and the row after its end.
    """
    work = 0
    for sweep in range(done, done + sweeps):
        k = 0
        while k < len(plan):
            row = plan[k]
            if row[4] and flag_at(row, 4)[()]:
                k = row[5]
            else:
                work += call_part(row[0], table_at(row, 1), sweep, thin, 1) + row[2]
                k = row[3]
    return work


@intrinsic
def generator(_: Any, parent: Any, state: Any, uint64: Any, uint32: Any, double: Any) -> Any:
    """The generator behind the entries of a `handle`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        parent, state, *functions = args
        bits = cgutils.create_struct_proxy(types.npy_bitgen)(context, builder)
        bits.state_address = bits.state = state
        bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = functions
        rng = cgutils.create_struct_proxy(types.npy_rng)(context, builder)
        rng.parent = builder.inttoptr(parent, context.get_value_type(types.pyobject))
        rng.bit_generator = bits._getvalue()
        return rng._getvalue()

    return types.npy_rng(*[types.int64] * HANDLE), build


@intrinsic
def switch(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """A choice with no branch, so that a loop can make several at once."""
    kind = typing.unify_types(yes, no)
    return kind(types.boolean, kind, kind), lambda _, builder, __, args: builder.select(*args)


@helper
def require_equal(length: int, other: int) -> None:
    if length != other:
        raise ValueError("two arrays that are used together have different lengths")


@helper
def stretched(length: int, other: int) -> int:
    if length != 1 and other != 1:
        require_equal(length, other)
    return other if length == 1 else length


@helper
def clipped(bound: int, length: int) -> int:
    """Where a slice's start or stop falls."""
    return min(max(bound + length if bound < 0 else bound, 0), length)


@intrinsic
def added(_: Any, total: Any, term: Any) -> Any:
    """A sum whose terms may be taken in any order, so that several can be added at once."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=["reassoc"])

    return types.float64(types.float64, types.float64), build


@helper
def within(index: int, length: int) -> int:
    if not -length <= index < length:
        raise IndexError("a variable that is used as an index went out of range")
    return index + length if index < 0 else index
