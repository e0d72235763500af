"""Double-double arithmetic: a pair of floats whose sum holds about 30 digits."""

from typing import Any

import numpy as np

from slopewise.arrays import Array

Pair = tuple[Any, Any]
_SPLITTER = 2.0**27 + 1
_TOP_EXPONENT = 900


def add(a: Any, b: Any) -> Pair:
    """The rounded sum and exactly what rounding lost (Knuth)."""
    total = a + b
    part = total - a
    lost = part - total
    lost += a
    part -= b
    lost -= part
    return total, lost


def _halves(a: Any) -> Pair:
    scaled = _SPLITTER * a
    high = scaled - (scaled - a)
    return high, a - high


def multiply(a: Pair, b: Pair) -> Pair:
    """Dekker's exact product of the high parts, plus the cross terms."""
    product = a[0] * b[0]
    (a_high, a_low), (b_high, b_low) = _halves(a[0]), _halves(b[0])
    lost = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    return product, lost + (a[0] * b[1] + a[1] * b[0])


def sliced(values: Pair, exponents: Any, bits: int, count: int) -> Array:
    """Values below 2^exponents as `count` slices of `bits` bits on fixed grids, and the rest."""
    slices = np.empty((count + 1, *values[0].shape))
    rest = values[0]
    for depth in range(count):
        rounder = np.ldexp(1.5, np.minimum(exponents, _TOP_EXPONENT) + 52 - (depth + 1) * bits)
        np.add(rest, rounder, out=slices[depth])
        slices[depth] -= rounder
        rest = np.subtract(rest, slices[depth], out=slices[-1])
    rest += values[1]
    return slices


def slice_bits(terms: int) -> int:
    """So few that this many products of two slices add up with no rounding."""
    return (52 - terms.bit_length()) // 2


def product(vector: Array, matrix: Array) -> Pair:
    """Of sliced factors, by BLAS: the leading slices multiply exactly (Ozaki and others)."""
    high, tail = np.dot(vector[0], matrix[0]), vector[-1]
    low = np.dot(tail, matrix[0])
    for leading, part in zip(vector[-2::-1], matrix[1:], strict=True):
        tail = tail + leading
        low += np.dot(tail, part)
    if len(vector) > 2:
        high, lost = add(high, np.dot(vector[0], matrix[1]) + np.dot(vector[1], matrix[0]))
        low += lost
    return add(high, low)
