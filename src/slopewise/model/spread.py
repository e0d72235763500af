"""How the residual SD varies along one driver, for intervals that follow it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from slopewise.arrays import Array
from slopewise.model.encoding import Block


@dataclass(frozen=True)
class Driver:
    """Something a row has that residuals can be plotted against, in working units."""

    kind: Literal["base", "category", "fitted"]
    base: int = -1
    key: str = ""

    def values(self, block: Block, fitted: Array) -> Array:
        if self.kind == "fitted":
            return fitted
        return block.bases[self.base] if self.kind == "base" else block.codes[self.key]


@dataclass(frozen=True)
class Profile:
    driver: Driver
    knots: Array
    noise: Array
    """The working residual SD at each knot; it is constant beyond the last."""

    def at(self, values: Array) -> Array:
        noise: Array = np.interp(values, self.knots, self.noise)
        return noise
