"""Functions in plain arithmetic, so that a loop can work on several elements at once.

The C library's exp and log take one number a call. These agree with them to a few units in the
last place.
"""

import math
import sys

import numpy as np

from cookbook.gibbs.compiler.runtime import helper, inlined

LOG_2 = math.log(2)
# log 2 in two parts. The first has few bits, so that its product with an exponent is exact.
LOG_2_HIGH, LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
ROUNDER = 1.5 * 2**52  # added to a small number, it leaves the nearest integer in the low bits
ROOT_HALF, SMALLEST = np.float64(math.sqrt(0.5)).view(np.int64), sys.float_info.min

# Series, from the highest power down.
EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
ATANH_SERIES = tuple(1 / n for n in range(21, 0, -2))
STIRLING_SERIES = (691 / 32760, -1 / 132, 1 / 240, -1 / 252, 1 / 120, -1 / 12, 0.0)


@inlined
def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x + coefficients[k]
    return total


@inlined
def exp(x: float) -> float:
    """2^k exp(r), where x = k log 2 + r and r is small."""
    x = -746.0 if x < -746.0 else 710.0 if x > 710.0 else x
    shifted = x * (1 / LOG_2) + ROUNDER
    k, whole = shifted - ROUNDER, np.int64(np.int32(np.float64(shifted).view(np.int64)))
    value = polynomial(EXP_SERIES, x - k * LOG_2_HIGH - k * LOG_2_LOW)
    # In two factors, since 2^k itself may be out of range.
    half = whole >> 1
    first, second = np.int64((half + 1023) << 52), np.int64((whole - half + 1023) << 52)
    return value * first.view(np.float64) * second.view(np.float64)


@inlined
def log(x: float) -> float:
    """k log 2 + 2 atanh((m - 1) / (m + 1)), where x = 2^k m and m is near 1."""
    tiny = x < SMALLEST
    bits = np.float64(x * 2.0**54 if tiny else x).view(np.int64)
    k = (bits - ROOT_HALF) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    value = np.int32(k - 54 * tiny) * LOG_2 + 2 * s * polynomial(ATANH_SERIES, s * s)
    edge = -math.inf if x == 0 else x if x > 0 else math.nan
    return value if (x > 0) & (x < math.inf) else edge


@inlined
def log1p(x: float) -> float:
    # The ratio undoes the rounding of 1 + x.
    u = 1.0 + x
    value = log(u) * (x / (u - 1.0))
    return x if (u == 1.0) | (x == math.inf) else value


@inlined
def expm1(x: float) -> float:
    # The ratio undoes the rounding of exp(x), which matters only near zero.
    u = exp(x)
    value = (u - 1.0) * (x / log(u))
    return x if u == 1.0 else value if abs(x) < 1 else u - 1.0


@helper
def digamma(x: float) -> float:
    """By reflection to x > 0, psi(x) = psi(x + 1) - 1 / x up to 12, and Stirling's series."""
    total = 0.0
    if x <= 0:
        if x == np.floor(x):
            return -math.copysign(math.inf, x) if x == 0 else math.nan
        total, x = -math.pi / math.tan(math.pi * (x - np.floor(x))), 1 - x
    while x < 12:
        total, x = total - 1 / x, x + 1
    return total + math.log(x) - 0.5 / x + polynomial(STIRLING_SERIES, 1 / (x * x))
