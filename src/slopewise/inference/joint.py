"""The Wald test that a feature of several terms adds nothing to the fit."""

import math
from typing import NamedTuple

import numpy as np

from slopewise import special
from slopewise.arrays import Array
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model


class Joint(NamedTuple):
    f_statistic: float
    df: int
    df_residual: float
    p_value: float


def joint_test(model: Model, quoted: Covariance, places: list[int]) -> Joint:
    estimates, loadings = model.estimates[places], model.loadings[places]
    if (contrasts := _testable(model, places)) is not None:
        estimates, loadings = (contrasts @ np.nan_to_num(part) for part in (estimates, loadings))
    count = len(estimates)
    if not (count and model.has_noise and quoted.df):
        return Joint(math.nan, count, math.nan, math.nan)
    statistic, df = quoted.wald(model, estimates, loadings), float(np.min(quoted.dfs(loadings)))
    return Joint(statistic, count, df, float(special.fdtrc(count, df, statistic)))


def _testable(model: Model, places: list[int]) -> Array | None:
    """The sums of these coefficients that no other column can stand in for; None if all are.

    A constant counts as another column, so `y ~ 0 + g` tests that the levels are equal.
    """
    design = model.design
    relations = [model.relations] if model.redundant else []
    if set(design.constant) & set(places):
        relations.append(design.constant_signs[:, None])
    if not relations:
        return None
    sizes = np.hypot.reduce(model.raw_root, axis=0)
    sizes = np.where(sizes > 0, sizes, 1)
    scaled = np.hstack(relations) * sizes[:, None]
    axes, lengths, _ = np.linalg.svd((scaled / np.abs(scaled).max(axis=0))[places])
    return np.asarray(axes[:, np.count_nonzero(lengths > 1e-7) :].T * sizes[places])
