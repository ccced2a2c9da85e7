"""What generated code calls."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from pytensor import config

HANDLE = 5  # the entries of a table that stand for the generator
PART = types.int64(types.int64[::1], types.int64, types.int64, types.int64)
PLAN = types.int64(types.int64[:, ::1], types.int64, types.int64, types.int64)

entry = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def cached(dispatcher: Any) -> Any:
    if config.numba__cache:
        with suppress(RuntimeError):  # Numba found no folder that it may write to
            dispatcher.enable_caching()
    return dispatcher


def helper(function: Callable[..., Any]) -> Any:
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cached(numba.njit(function, **options))


def handle(rng: np.random.Generator) -> list[int]:
    """Addresses that stand for `rng` while it lives. Numba is slow to accept `rng` itself."""
    c = rng.bit_generator.ctypes
    functions = [c.next_uint64, c.next_uint32, c.next_double]
    return [id(rng), c.state_address, *(int(np.frombuffer(f, np.intp)[0]) for f in functions)]


@cache
def array_reader(dtype: str, ndim: int) -> Any:
    """read(table, k): the array whose address is table[k], and whose lengths come after it."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, args[0])
        start = builder.gep(table.data, [args[1]])
        address, *shape = (builder.load(cgutils.gep(builder, start, k)) for k in range(ndim + 1))
        strides = [context.get_constant(types.intp, np.dtype(dtype).itemsize)]
        for length in shape[::-1]:
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(address, array.data.type)
        populate_array(array, data, shape, strides[1:], strides[-1], meminfo=None)
        return array._getvalue()

    return intrinsic(lambda _, table, k: (kind(table, types.int64), build))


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
def generator(_: Any, *fields: Any) -> Any:
    """The generator behind the entries of a `handle`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        parent, state, *functions = cgutils.unpack_tuple(builder, args[0])
        bits = cgutils.create_struct_proxy(types.npy_bitgen)(context, builder)
        bits.state_address = bits.state = state
        bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = functions
        rng = cgutils.create_struct_proxy(types.npy_rng)(context, builder)
        rng.parent = builder.inttoptr(parent, context.get_value_type(types.pyobject))
        rng.bit_generator = bits._getvalue()
        return rng._getvalue()

    return types.npy_rng(types.StarArgTuple(fields)), build


@helper
def switch(condition: Any, yes: Any, no: Any) -> Any:
    # As a call, not a branch: Numba's compile time grows quickly with branches.
    return yes if condition else no


@helper
def log1p(x: float) -> float:
    # Twice as fast as the C library's. The ratio undoes the rounding of 1 + x.
    u = 1.0 + x
    return x if u == 1.0 or u == x == math.inf else math.log(u) * (x / (u - 1.0))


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
    return index
