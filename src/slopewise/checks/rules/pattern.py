"""`pattern`: structure that no other rule names, such as bands, rings or clumps."""

import math

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence
from slopewise.checks.rules.curve import CLEAR_BEND, MANY_OUTLIERS, scattered_share
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import log_choices
from slopewise.checks.search.competition import Competition
from slopewise.checks.search.rule import Mending, Rule
from slopewise.checks.search.scene import Scene, fixed_noise
from slopewise.model.drivers import Base, Driver

FEWEST_ROWS = 40
# The residual plot must have this many times the empty space of plain scatter, and this many
# standard deviations more. Space is empty where a square that should hold three rows holds none.
HOLES, HOLES_SCORE, _ROWS_A_SQUARE = 2.5, 4.6, 3
# The SD of the empty share in simulated plain scatter, times the root of the number of rows.
_SHARE_SD = 0.15
# A gap between bands must be this empty beside the thinner band.
GAP_DEPTH, GAP_SCORE = 0.4, 3.7
_BINS = 96
_EDGES = np.linspace(0, 1, _BINS + 1)
_WINDOW_ENDS = np.minimum(np.arange(_BINS) + np.array([[4], [8], [16]]), _BINS)
_MOST_DRIVERS = 10
# More outliers than this share of the rows are part of the pattern.
_FEW_OUTLIERS = 0.05


def _detect(arbiter: Arbiter) -> Evidence | None:
    search, bends = arbiter.search, arbiter.search.admitted("curve")
    if scattered_share(search) > MANY_OUTLIERS and (bends or not arbiter.facts("outlier")):
        return _pattern(search.case, search.scene([]))
    # Beside a clear bend, what remains is mostly the misfit of the curve that was tried.
    return None if any(bend.size >= CLEAR_BEND for bend in bends) else _left_over(search)


def _left_over(search: Competition) -> Evidence | None:
    return _pattern(search.case, search.scene(search.causes))


def _accounts_for(arbiter: Arbiter, _: object, other: Rule) -> bool:
    """A pattern that outlasts every remedy is the cause, and the half-remedies were not."""
    outliers = scattered_share(arbiter.search)
    if other.kind == "curve":
        return outliers > MANY_OUTLIERS
    return other.kind != "long-tail" or outliers > _FEW_OUTLIERS


def _pattern(case: Case, scene: Scene) -> Evidence | None:
    if scene.fit.df < FEWEST_ROWS - 2:
        return None
    model = case.model
    target = case.sample.measures.block.target[scene.places]
    values = np.unique(target)
    if len(values) < 3:
        return None  # That is a yes/no target, or the remedies left only rows that are alike.
    if len(values) < len(target):
        # Copies of a row would pass for clumps. Where the target is coarse they are ordinary.
        originals = np.sort(np.unique(scene.fit.residuals, return_index=True)[1])
        if len(originals) < len(target) and len(values) > len(originals) / 2 >= FEWEST_ROWS / 2:
            scene, target = scene.at(originals), target[originals]
    residuals = scene.fit.residuals
    if len(values) < len(target):
        residuals = residuals + _dither(target, values) * scene.root / scene.unit
    if bands := _bands(residuals):
        return _finding(
            "the rows fall into separate bands",
            f"The residuals fall into separate bands, with {words.percent(bands)} of the rows "
            f"below the clearest gap, so the {case.model.noun} may run where few rows are. "
            "Look for a grouping that the formula lacks, and add it or fit each group with --by.",
        )
    if holes := _holes(scene, residuals):
        driver, ratio = holes
        name = driver.name(model.design)
        return _finding(
            "the rows form a pattern that no "
            f"{'line' if case.model.noun == 'line' else 'plane'} describes",
            f"Along {name} the residuals form a pattern, such as clumps, rings or crossing lines: "
            f"their plot has {words.number(ratio, 2)} times the empty space of plain scatter. "
            "Look at the plot before using any number here.",
            (name,) * isinstance(driver, Base),
        )
    return None


def _finding(headline: str, sentence: str, terms: tuple[str, ...] = ()) -> Evidence:
    return Evidence(RULE.kind, "warning", headline, sentence, terms)


def _dither(target: Array, values: Array) -> Array:
    """Spreads a rounded target over its rounding step, whose stripes are no pattern."""
    steps = np.diff(values)
    below, above = np.append(steps[0], steps), np.append(steps, steps[-1])
    widths: Array = np.minimum(below, above)[values.searchsorted(target)]
    return widths * (fixed_noise(len(target) + 1)[1:] - 0.5)


def _bands(residuals: Array) -> float | None:
    """The share of rows below a gap that has many rows on both sides, if there is one."""
    ordered, count = np.sort(residuals), len(residuals)
    low, high = ordered[count // 50], ordered[-1 - count // 50]
    margin = (high - low) / 8
    below = ordered.searchsorted(low - margin + (high - low + 2 * margin) * _EDGES)
    ends = below[_WINDOW_ENDS]
    inside = ends - below[:-1]
    before = np.maximum.accumulate(inside, axis=1)
    after = np.maximum.accumulate(inside[:, ::-1], axis=1)[:, ::-1]
    peak = np.minimum(before, after)
    scores = (peak - inside) / np.sqrt(peak + inside + 1)
    scores[(inside > GAP_DEPTH * peak) | (below[:-1] < 0.08 * count) | (ends > 0.92 * count)] = 0
    best = int(scores.argmax())
    return float(below[best % _BINS] / count) if scores.flat[best] >= GAP_SCORE else None


def _holes(scene: Scene, residuals: Array) -> tuple[Driver, float] | None:
    """The driver whose residual plot has the most empty space, if that is far too much.

    Both axes are ranks, so that plain scatter fills the plot evenly whatever its distribution.
    """
    count = len(scene)
    if not len(scene.values) or count < FEWEST_ROWS:
        return None
    drivers = [*range(min(len(scene.values) - 1, _MOST_DRIVERS)), len(scene.values) - 1]
    ranks = np.empty(count, np.int32)
    ranks[residuals.argsort()] = np.arange(count)
    side = round(math.sqrt(_ROWS_A_SQUARE * count))
    strips = np.arange(0, count - side + 1, max(1, side // 8))[:, None] + np.arange(side)
    held = np.empty((len(drivers), len(strips), side + 2), np.int32)
    held[..., 0], held[..., 1], held[..., 2:] = -1, count, ranks[scene.sorting[drivers]][:, strips]
    held.sort()
    empty = np.maximum(held[..., 1:] - held[..., :-1] - side, 0).sum(axis=(1, 2))
    shares = empty / (len(strips) * (count - side + 1))
    by_luck = math.exp(log_choices(count - side, side) - log_choices(count, side))
    best = int(shares.argmax())
    score = (shares[best] - by_luck) * math.sqrt(count) / _SHARE_SD
    ratio = float(shares[best] / by_luck)
    sure = score >= HOLES_SCORE + 0.4 * math.log(len(drivers))
    return (scene.ruler.drivers[drivers[best]], ratio) if sure and ratio >= HOLES else None


RULE = Rule(
    "pattern",
    lambda _, found: [found],
    _detect,
    spare_rows=FEWEST_ROWS - 2,
    explains=("curve", "long-tail", "uneven-spread"),
    persists=_left_over,
    accounts_for=_accounts_for,
    mending=Mending(lambda arbiter: arbiter.facts("pattern")),
    figures=("along-term",),
    fault="pattern",
    shows="form a pattern",
)
