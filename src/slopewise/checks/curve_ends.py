"""Rows so far beyond the rest that a spline bends to meet them, whatever their value."""

import numpy as np

from slopewise.checks.case import Case

# The empty stretch before such a row, as a share of the whole range.
_GAP = 1 / 3


def lone_ends(case: Case, least_leverage: float) -> dict[int, str]:
    """Their places in the sample, each with the spline whose end it decides."""
    rows, design, found = case.sample.measures, case.model.design, {}
    for factor, base in zip(design.spline_factors, design.spline_bases, strict=True):
        order = rows.block.bases[base].argsort()
        values = rows.block.bases[base][order]
        for end, neighbour in ((0, 1), (-1, -2)):
            far = abs(values[end] - values[neighbour]) > _GAP * np.ptp(values)
            if far and rows.own_leverage[order[end]] > least_leverage:
                found[int(order[end])] = factor.spelled(str)
    return dict(sorted(found.items()))
