"""Scalar draws for generated code. Each is NaN, or a count of -1, if its parameters are invalid."""

import math
from typing import Any

import numpy as np
from numba.np.random import distributions

from cookbook.gibbs.compiler.runtime import helper

MOST_PIECES, GAMMA_TERMS = 16, 32  # of a Polya-Gamma draw, by each of its two methods


@helper
def normal(bits: Any, sd: float) -> float:
    return distributions.random_standard_normal(bits) * sd if sd >= 0 else math.nan


@helper
def exponential(bits: Any, scale: float) -> float:
    if scale > 0:
        return distributions.random_standard_exponential(bits) * scale
    return 0.0 if scale == 0 else math.nan


@helper
def standard_gamma(bits: Any, shape: float) -> float:
    # Numba's rejection loop never ends for a NaN.
    return distributions.random_standard_gamma(bits, shape) if shape >= 0 else math.nan


@helper
def standard_uniform(bits: Any) -> float:
    return distributions.next_double(bits)


@helper
def poisson(bits: Any, rate: float) -> int:
    return distributions.random_poisson(bits, rate) if 0 <= rate < 9e18 else -1


@helper
def binomial(bits: Any, n: int, p: float) -> int:
    return distributions.random_binomial(bits, n, p) if n >= 0 and 0 <= p <= 1 else -1


@helper
def truncated_normal(bits: Any, mean: float, sd: float, lower: float, upper: float) -> float:
    """By rejection: from the Normal if the bounds hold its middle, else from the nearer bound."""
    if not (math.isfinite(mean) and 0 < sd < math.inf and lower < upper):
        return math.nan
    a, b, width = (lower - mean) / sd, (upper - mean) / sd, (upper - lower) / sd
    if a < -0.5 and b > 0.5:
        z = math.nan
        while not a < z < b:
            z = normal(bits, 1.0)
        x = mean + sd * z
    elif a > -b:
        x = lower + sd * normal_excess(bits, a, width)
    else:
        x = upper - sd * normal_excess(bits, -b, width)
    # Rounding must not reach a bound, which is infinite on the unconstrained scale.
    if x <= lower:
        return np.nextafter(lower, upper)
    return np.nextafter(upper, lower) if x >= upper else x


@helper
def normal_excess(bits: Any, a: float, width: float) -> float:
    """z - a, for a standard Normal z between a and a + width.

    The proposal is Robert's (1995) exponential, cut off at `width`. Over half are accepted.
    """
    rate = a / 2 + math.sqrt(a * a / 4 + 1)
    mass = -math.expm1(-rate * width)
    while True:
        excess = -math.log1p(-mass * standard_uniform(bits)) / rate
        if not exponential(bits, 2.0) < (excess - 1 / rate) ** 2:
            return excess


@helper
def inverse_gaussian(bits: Any, mean: float, shape: float) -> float:
    """A root of shape (x - mean)^2 / (mean^2 x) = chi-square (Michael, Schucany and Haas 1976).

    The smaller root is the reciprocal of a sum, so nothing cancels, and `mean` may be infinite.
    """
    if not (mean > 0 and shape > 0):
        return math.nan
    q = normal(bits, 1.0) ** 2 / 2 / shape
    x = 1 / (1 / mean + q + math.sqrt(q) * math.sqrt(q + 2 / mean))
    return mean * (mean / x) if standard_uniform(bits) * (1 + x / mean) > 1 else x


@helper
def polya_gamma(bits: Any, h: float, z: float) -> float:
    """PG(h, z), which is J*(h, |z| / 2) / 4 (Polson, Scott and Windle 2013).

    Shapes add, so h is cut into pieces for which `jacobi` accepts one proposal in e or more.
    """
    if not (0 < h < math.inf and math.isfinite(z)):
        return math.nan
    c, needed = abs(z) / 2, h * math.log1p(math.exp(-abs(z))) if h > 1 else 1.0
    if needed > MOST_PIECES:
        return jacobi_by_gammas(bits, h, c) / 4
    pieces, total = max(math.ceil(needed), 1), 0.0
    for _ in range(pieces):
        total += jacobi(bits, h / pieces, c)
    return total / 4


@helper
def jacobi(bits: Any, h: float, c: float) -> float:
    """J*(h, c) exactly, by the alternating series method (Devroye 2009).

    Its density is (1 + exp(-2c))^h times an inverse Gaussian's, times t[0] - t[1] + t[2] - ...,
    where t[n] = Gamma(n + h) / (Gamma(h) n!) (1 + 2n / h) exp(-2n (n + h) / x). That sum is the
    chance of acceptance. Once the terms fall, a partial sum is off by less than the next term.
    """
    while True:
        x = h * inverse_gaussian(bits, 1 / c, h)
        if x < 40 + 4 * h:  # beyond which the chance is below 1e-18, and the series is long
            n, term, margin = 0, 1.0, 1 - standard_uniform(bits)
            while True:
                ratio = (n + h) / (2 * n + h) * (2 + h / (n + 1))
                ratio *= math.exp(-2 * (2 * n + 1 + h) / x)
                n, term = n + 1, -term * ratio
                if not (ratio > 1 or abs(term) > abs(margin)):
                    break
                margin += term
            if margin > 0:
                return x


@helper
def jacobi_by_gammas(bits: Any, h: float, c: float) -> float:
    """J*(h, c) for a large h, as the sum over k of 2 Gamma(h) / (pi^2 (k - 1/2)^2 + c^2).

    One Gamma stands for all the later terms. The mean is exact, and the variance is within one
    part in a million for any h up to 10^7.
    """
    total, rest = 0.0, math.tanh(c) / c if c > 0 else 1.0
    for k in range(GAMMA_TERMS):
        weight = 2 / ((math.pi * (k + 0.5)) ** 2 + c * c)
        total, rest = total + weight * standard_gamma(bits, h), rest - weight
    return total + rest * standard_gamma(bits, 3 * GAMMA_TERMS * h) / (3 * GAMMA_TERMS)
