"""The sets of points that the explorer starts from."""

from dataclasses import dataclass, replace

import numpy as np

from slopewise import limits
from slopewise.arrays import Array
from slopewise.errors import FitError
from slopewise.figures.plotting import Plotted
from slopewise.narrative.parts import Verdict
from slopewise.pipeline.fitting import fit_data
from slopewise.pipeline.result import Result
from slopewise.teaching import datasets


@dataclass(frozen=True)
class Point:
    row: int
    x: float
    y: float
    weight: float
    count: float
    flagged: bool


@dataclass(frozen=True)
class Frame:
    """The least and greatest values that the axes must hold."""

    x: tuple[float, float]
    y: tuple[float, float]

    @classmethod
    def around(cls, points: list[Point]) -> "Frame":
        x, y = [point.x for point in points], [point.y for point in points]
        return cls((min(x), max(x)), (min(y), max(y)))


@dataclass(frozen=True)
class Start:
    name: str
    x_label: str
    y_label: str
    points: list[Point]
    frame: Frame
    typical_weight: float
    """What a point that is added weighs."""
    verdict: Verdict | None
    """For exactly these points; None where they are only part of the data."""
    note: str


def start_from(name: str, result: Result) -> Start:
    model = result.model
    if model.noun != "line" or not model.design.formula.intercept:
        raise FitError('The explorer takes one numeric feature and an intercept, as in "y ~ x".')
    plotted = Plotted(result)
    x, x_label = _feature(plotted)
    points = _points(plotted, x)
    note = ""
    if (rows := model.totals.rows) > len(points):
        note = f"A random {len(points)} of your {rows:,} rows; the numbers are for these alone."
    y_label, frame = plotted.target_scale().label, Frame.around(points)
    weight = _rounded(model.typical_weight)
    verdict = None if note else result.verdict
    return Start(name, x_label, y_label, points, frame, weight, verdict, note)


def _feature(plotted: Plotted) -> tuple[Array, str]:
    model = plotted.result.model
    x, across = plotted.term(model.names[1])
    if not across.is_time:
        return x, across.label
    column = model.design.variables[across.label]
    return plotted.values(across.label), f"{across.label} ({column.unit} from {column.moment(0)})"


def _points(plotted: Plotted, x: Array) -> list[Point]:
    who, used = plotted.points, plotted.case.sample.measures.used
    chosen = np.arange(len(x))
    if who.of_rows > limits.EXPLORER_POINTS:
        ordinary, random = np.flatnonzero(~who.standout), np.random.default_rng(0)
        chosen = np.sort(random.choice(ordinary, limits.EXPLORER_POINTS, replace=False))
    return [
        Point(
            row=int(who.rows[n]),
            x=_rounded(x[n]),
            y=_rounded(plotted.observed[n]),
            weight=1 if used.weights is None else _rounded(used.weights[n]),
            count=1 if used.counts is None else float(used.counts[n]),
            flagged=bool(who.flagged[n]),
        )
        for n in chosen
    ]


def _rounded(value: float) -> float:
    """Without the last digit, which the way back from working units may have changed."""
    return float(f"{value:.15g}")


def _anscombe() -> list[Start]:
    """In one frame, so that one set can be dragged into another."""
    sets = [start_from(f"Anscombe {name}", result) for name, result in datasets.quartet().items()]
    frame = Frame.around([point for start in sets for point in start.points])
    return [replace(start, frame=frame) for start in sets]


def starts(own: Result | None) -> list[Start]:
    presets = [start_from("Four points", fit_data(datasets.FOUR, "y ~ x", {})), *_anscombe()]
    return [start_from("Your data", own), *presets] if own else presets
