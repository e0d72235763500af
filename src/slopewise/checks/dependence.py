"""`dependence`: in a sequence, neighbouring rows miss the fit in the same way."""

import math
from dataclasses import dataclass, replace

import numpy as np

from slopewise import words
from slopewise.checks.case import Case
from slopewise.checks.chance import needed_evidence, surprise
from slopewise.checks.finding import Evidence
from slopewise.checks.scene import Scene
from slopewise.model.sequence import Stretches
from slopewise.model.uncertainty import Uncertainty, t_multiplier

# A lag-one correlation of 0.25 makes the mean's interval about 30% too narrow.
MATTERS = 0.25
NOTE_CHANCE = 0.01
FEWEST_ROWS = 12
_STRETCHES = 400


@dataclass(frozen=True)
class Memory:
    correlation: float
    evidence: float
    matters: bool

    def remedied(self, scene: Scene) -> Scene:
        return replace(scene, memory=self.correlation)


def find_memory(scene: Scene) -> Memory | None:
    """The scene's rows are in the order of the sequence."""
    fit, count = scene.fit, len(scene)
    if fit.df < FEWEST_ROWS - 2:
        return None
    # Capped, so that one wild row neither hides the correlation nor makes it.
    residuals = fit.residuals.clip(-4 * fit.noise, 4 * fit.noise)
    seen = float(residuals[1:] @ residuals[:-1] / (residuals @ residuals))
    # Fitting smooth columns pulls the residuals' correlation below the errors'.
    by_luck = -float(np.einsum("ij,ij->", fit.basis[:, 1:], fit.basis[:, :-1])) / fit.df
    correlation = float(np.clip(seen - by_luck, -0.98, 0.98))
    evidence = float(surprise(correlation**2, 1, 1.0, fit.df))
    if evidence < -math.log(NOTE_CHANCE):
        return None
    matters = correlation >= MATTERS and evidence >= needed_evidence(count) - math.log(2)
    return Memory(min(0.98, correlation * (1 + 3 / count)), evidence, matters)


def memory_of_stretches(stretches: Stretches) -> Memory | None:
    """A sample has few neighbours, so in a large table ask whether sums of runs vary too much."""
    starts = np.arange(0, len(stretches.rows), max(1, len(stretches.rows) // _STRETCHES))
    rows, sums, squares = (
        np.add.reduceat(part, starts)
        for part in (stretches.rows, stretches.residuals, stretches.squares)
    )
    if len(rows) < FEWEST_ROWS:
        return None
    # Differences of neighbouring runs, so that a slow bend does not count.
    steps = np.diff(sums / rows)
    expected = squares / np.square(rows)
    inflation = float(steps @ steps / (expected[1:] + expected[:-1]).sum())
    score = math.log(max(inflation, 1e-9)) * math.sqrt(len(steps) / 3)
    if score < 3:
        return None
    correlation = (inflation - 1) / (inflation + 1)
    return Memory(correlation, score**2 / 2, correlation >= MATTERS)


def report(case: Case, memory: Memory, quoted: Uncertainty) -> Evidence:
    model, order = case.model, case.spec.order or ""
    widths = quoted.against_classical(model)
    widest = float(widths.max()) * t_multiplier(quoted.df) / t_multiplier(model.df)
    alike = memory.correlation > 0
    size = words.number(memory.correlation, 2)
    sentence = (
        f"In order of {order}, neighbouring rows miss the {case.model.noun} on "
        f"{'the same side' if alike else 'opposite sides'} (autocorrelation, about {size} at "
        "lag one)"
    )
    if alike:
        worth = model.totals.observations * (1 - memory.correlation) / (1 + memory.correlation)
        sentence += (
            f", so the {words.counted(model.totals.observations, 'row')} say about as much as "
            f"{words.number(max(worth, 2), 2)} independent ones"
        )
    outcome = (
        f" The intervals and p-values allow for that (HAC), and are up to "
        f"{words.number(widest, 2)} times as wide as classical ones."
    )
    if memory.correlation > 0.85:
        outcome += (
            " With runs this long even those can be too narrow, and unrelated series that both "
            "drift look related: try fitting the changes from one row to the next."
        )
    headline = (
        f"neighbouring rows in {order} are not independent, so they say less than their number "
        "suggests"
    )
    return Evidence(
        "dependence",
        "warning" if memory.matters else "note",
        headline,
        (sentence + ".",),
        (order,),
        outcome=(outcome,),
    )
