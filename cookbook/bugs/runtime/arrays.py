"""Functions of NumPy arrays and of tensors alike."""

from typing import Any

import numpy as np

LONGEST_COMPARED = 300


def _library(*args: Any) -> Any:
    if not any(hasattr(x, "owner") for x in args):
        return np
    import pytensor.tensor as pt

    return pt


def times(a: Any, b: Any) -> Any:
    """The product, which in BUGS is zero if a factor is, as in ``0 * log(0)``."""
    m = _library(a, b)
    zero = np.equal if m is np else m.eq
    with np.errstate(invalid="ignore"):
        return m.where(zero(a, 0) | zero(b, 0), 0.0, a * b)


def normalized(weights: Any) -> Any:
    """Each vector of weights, scaled to sum to one."""
    return weights / weights.sum(axis=-1, keepdims=True)


def symmetric(matrices: Any) -> Any:
    return (matrices + matrices.mT) / 2


def rounded(x: Any, digits: Any = 0) -> Any:
    """Rounded to so many decimal places, with halves away from zero."""
    m, scale = _library(x, digits), np.float64(10) ** digits
    return m.sign(x) * m.floor(abs(x) * scale + 0.5) / scale


def ranks(x: Any) -> Any:
    """Each element's place in its vector, from 1 for the least. Ties go by position."""
    m = _library(x)
    if m is np or (x.type.shape[-1] or 0) > LONGEST_COMPARED:
        return m.argsort(m.argsort(x, stable=True), stable=True) + 1
    # Comparing every pair needs no sort to be compiled, and a compiled sort does not keep ties.
    places, own, other = m.arange(x.shape[-1]), x[..., None], x[..., None, :]
    return m.where(places <= places[:, None], other <= own, other < own).sum(axis=-1)


def order(x: Any) -> Any:
    """The positions, from 1, of each vector's elements from the least to the greatest."""
    m = _library(x)
    if m is np or (x.type.shape[-1] or 0) > LONGEST_COMPARED:
        return m.argsort(x, stable=True) + 1
    places = 1 + m.arange(x.shape[-1])
    return (m.eq(ranks(x)[..., None, :], places[:, None]) * places).sum(axis=-1)


def element(vectors: Any, place: Any) -> Any:
    """The element of each vector at its `place`, which counts from 1."""
    m = _library(vectors, place)
    place = index(m.round(place + np.float64(0)).astype("int64") - 1)
    vectors, batch = vectors if m is np else m.as_tensor(vectors), vectors.ndim - 1
    rows = [m.arange(vectors.shape[k])[:, *[None] * (batch - 1 - k)] for k in range(batch)]
    return vectors[..., place] if not place.ndim else vectors[*rows, place]


def index(place: Any) -> Any:
    """An index that is out of range if it is negative, and does not count from the end."""
    return _library(place).where(place < 0, 2**31, place)


def interpolated(x: Any, xs: Any, ys: Any) -> Any:
    """The line through the points (xs, ys) at `x`. It is level beyond the first and the last."""
    m, last = _library(x, xs, ys), xs.shape[-1]
    count = m.searchsorted(xs, x) if xs.ndim == 1 else (xs < x[..., None]).sum(axis=-1)
    place = m.clip(count, 1, last - 1)
    (x0, x1), (y0, y1) = ((element(v, place), element(v, place + 1)) for v in (xs, ys))
    return y0 + (y1 - y0) * m.clip((x - x0) / (x1 - x0), 0, 1)


def joined(*vectors: Any) -> Any:
    """The vectors end to end, with any axes before the last broadcast."""
    m = _library(*vectors)
    zero = sum(m.zeros_like(x[..., :1]) for x in vectors)
    return m.concatenate([x + zero for x in vectors], axis=-1)


def by_column(x: Any, rank: int) -> Any:
    """The last `rank` axes as one, with the first of them running fastest."""
    batch = x.ndim - rank
    x = x.transpose(*range(batch), *reversed(range(batch, x.ndim)))
    return x.reshape((*(x.shape[k] for k in range(batch)), -1))


def spans(start: Any, stop: Any) -> tuple[np.ndarray, np.ndarray]:
    """The ranges from `start` up to `stop`, padded to one length, and which entries are real."""
    start, stop = np.broadcast_arrays(start, stop)
    steps = np.arange(max((stop - start).max(), 0))
    inside = steps < (stop - start)[..., None]
    return np.where(stop > start, start, 0)[..., None] + steps * inside, inside


def mean(x: Any, where: np.ndarray) -> Any:
    """The mean of the real entries of each padded vector."""
    return _library(x).where(where, x, 0).sum(axis=-1) / where.sum(axis=-1)


def sd(x: Any, where: np.ndarray) -> Any:
    """The standard deviation of the real entries of each padded vector."""
    count = where.sum(axis=-1)
    return (mean((x - mean(x, where)[..., None]) ** 2, where) * count / (count - 1)) ** 0.5


def recurrence(start: Any, slope: Any, shift: Any, shape: Any, axis: int) -> Any:
    """The solution of x[t] = slope[t] * x[t - 1] + shift[t] along an axis, from x[-1] = start.

    Each pass joins every stretch of steps to the one before it, so n steps take log2(n) passes.
    """
    import pytensor.tensor as pt

    shape = np.ravel(shape).tolist()
    a, b = (
        pt.full(shape, x + np.float64(0)).swapaxes(0, axis)
        for x in (slope, 0 if shift is None else shift)
    )
    for reach in (2**k for k in range((shape[axis] - 1).bit_length())):
        b = pt.concatenate([b[:reach], b[reach:] + a[reach:] * b[:-reach]])
        a = pt.concatenate([a[:reach], a[reach:] * a[:-reach]])
    grown = a.swapaxes(0, axis) * start
    return grown if shift is None else grown + b.swapaxes(0, axis)
