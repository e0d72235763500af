"""Clustered errors as Stata and fixest give them: G/(G − 1) × (n − 1)/(n − K) × Σ s sᵀ."""

import numpy as np

from slopewise.errors import FitError
from slopewise.inference.clustered import Clustered
from slopewise.inference.covariance import Covariance
from slopewise.model.level_sums import LevelSums
from slopewise.model.measures import Measures


class CR1(Clustered):
    name = "CR1"

    def summarise(self, rows: Measures) -> LevelSums:
        """Each group's scores, then its rows that are not singletons, and last all its rows."""
        columns, counts = self.columns(rows), rows.used.counts
        counts = np.ones(len(rows.residuals)) if counts is None else counts
        telling = counts if rows.singletons is None else counts * ~rows.singletons
        sums = [*(columns[:-2] * columns[-2]), telling, counts]
        return LevelSums.of(self.codes, self.index_of(rows.used.chunk), sums)

    def finish(self, summary: LevelSums) -> Covariance:
        sums, model = summary.total(), self.measurer.model
        cluster = self.cluster(int(np.count_nonzero(sums[-1])))
        # Singletons say nothing about the slopes, so fixest and reghdfe do not count them.
        groups, rows, scores = int(np.count_nonzero(sums[-2])), sums[-2].sum(), sums[:-2]
        if groups < 2:
            raise FitError(
                f"Only one {cluster.column} says anything about the slopes: the other rows are "
                "each alone in an absorbed level. Leave out --cluster."
            )
        spare = model.df + max(0, self.nested - self.nested_singletons)
        factor = groups / (groups - 1) * (rows - 1) / spare
        return Covariance(self.name, groups - 1, factor * scores @ scores.T, cluster=cluster)


ESTIMATOR = CR1
