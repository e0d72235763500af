"""A bend in words."""

import math

import numpy as np

from slopewise import words
from slopewise.arrays import Array, quantiles
from slopewise.checks.finding import Phrase
from slopewise.checks.rules.curve.bends import Bend, hinges
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.ranking import centred_ranks, numbered_in_order
from slopewise.checks.search.scene import Scene, nested_gains
from slopewise.model.drivers import Base, Category, Fitted

_ROWS_A_STRETCH, _MOST_STRETCHES, _PLACES = 4, 24, 40
# A rise or fall counts from this share of the whole range, and this many standard errors.
_VISIBLE, _SURE, _SHOWS = 0.15, 4, 2.5
# Several turns must each be larger, or a wiggle would outrank the main shape.
_WAVE = 0.22


def described(scene: Scene, bend: Bend, offsets: Array, plotted: Scene) -> tuple[str, Phrase]:
    """As a clause, and as a sentence. Rises and falls are those that `plotted` shows."""
    design, driver = scene.model.design, bend.features[0]
    names = [feature.name(design) for feature in bend.features]
    if len(names) == 2:
        both_categories = all(isinstance(feature, Category) for feature in bend.features)
        what = "differences between the levels of" if both_categories else "slope of"
        clause = f"the {what} {names[0]} depend{'' if both_categories else 's'} on {names[1]}"
        return clause, f"{words.capitalised(clause)} (a missing interaction)."
    assert not isinstance(driver, Category)
    opening = f"Along {names[0]}, {design.target_name} "
    if (kink := _kink(scene, scene.row_of(driver), offsets)) is None:
        shape: Phrase = _shape(plotted, driver, bend)
    else:
        at = scene.value(driver, kink)
        shape = "changes slope sharply (a kink)", (" near ", at) if at else ""
    return f"the data curve along {names[0]}", (opening, shape, ".")


def _curve(scene: Scene, bent: Scene, bend: Bend) -> Array:
    """The part of the bent fit that the bend's own columns make."""
    columns = bend.columns(scene)
    return np.asarray(bent.fit.coefficients[-len(columns) :] @ columns)


def _across_levels(scene: Scene, curve: Array, along: Array) -> Array:
    """The bend as one curve: absorbed levels have each taken their own share out of it."""
    inside = scene.whiten(scene.within(np.array([along, curve])))
    return np.asarray(curve - Trial(inside[:1], inside[1]).coefficients[0] * along)


def _slope(scene: Scene, driver: Base | Fitted) -> float | None:
    """On the scene's scales, in its own fit; None if no one column stands for the driver."""
    model, ruler, design = scene.model, scene.ruler, scene.model.design
    if not isinstance(driver, Base) or (place := design.linear_column(driver.place)) is None:
        return None
    if not design.columns[place].stands_alone or place in model.redundant:
        return None
    raw = model.estimates[place] + ruler.loadings([place])[0] @ scene.fit.coefficients[: ruler.rank]
    step = design.axes[driver.place].size(ruler.scales[scene.row_of(driver)])
    return float(design.target.working_size(raw * step) / scene.unit)


def _shape(scene: Scene, driver: Base | Fitted, bend: Bend) -> str:
    """The shape in words, read off the means of stretches of the rows themselves."""
    row, bent = scene.row_of(driver), bend.remedied(scene)
    x, misses = scene.values[row], bent.target - bent.fit.coefficients @ bent.columns
    slope = _slope(bent, driver)
    sloped = slope is not None
    if slope is not None:
        # In the straight fit, other features may have taken up a part of the bend.
        heights = misses + _curve(scene, bent, bend) + slope * x
    elif len(scene.absorbed):
        heights = misses + _across_levels(scene, _curve(scene, bent, bend), x)
    else:
        heights = misses + bend.offsets(scene)
    # A faint bend shows only in long stretches.
    count = min(max(len(x) // _ROWS_A_STRETCH, min(len(x), 10)), _MOST_STRETCHES)
    count = min(count, max(5, int(len(x) * (bend.size / _SHOWS) ** 2)))
    owners = _stretches(x, count)
    sizes = np.bincount(owners)
    across, path = (np.bincount(owners, values) / sizes for values in (x, heights))
    noise = _SURE * misses.std() / np.sqrt(sizes)
    # A stretch of few rows must stand out the more to turn the curve.
    whole = np.ptp(path) * np.sqrt(np.maximum(1, sizes.mean() / sizes))
    runs = _runs(path, np.maximum(_VISIBLE * whole, noise) / 2)
    if len(runs) > 2:
        runs = _runs(path, np.maximum(_WAVE * whole, noise) / 2)
    if len(runs) > 3:
        return "goes up and down in waves"
    if len(runs) == 3:
        turns = "rises, falls and rises" if runs[0] > 0 else "falls, rises and falls"
        return f"{turns} again" if sloped else "follows an S-shape"
    if len(runs) == 2 and sloped:
        return "rises and then falls" if runs[0] > 0 else "falls and then rises"
    above = path - np.interp(across, across[[0, -1]], path[[0, -1]])
    clear = above[np.abs(above) > np.maximum(np.abs(above).max() / 3, noise)]
    if clear.min(initial=0) < 0 < clear.max(initial=0):
        return "follows an S-shape, or moves in steps"
    upward = -above.min() > above.max()
    if not sloped or not runs:
        return f"bends {'up' if upward else 'down'}"
    if upward != (runs[0] > 0):
        return f"{'falls' if upward else 'rises'} and then levels off"
    return "bends up, rising ever faster" if upward else "bends down, falling ever faster"


def _stretches(x: Array, count: int) -> Array:
    """About as many rows in each. Rows that a plot would not tell apart stay together."""
    low, high = quantiles(x, [0.01, 0.99])
    for places in np.floor((x.clip(low, high) - low) * (_PLACES / (high - low or 1))), x:
        found, owners = numbered_in_order(np.floor((centred_ranks(places) / len(x) + 0.5) * count))
        if found > 3:
            break
    return owners


def _runs(path: Array, margins: Array) -> list[int]:
    """The direction of each rise or fall that is more than the margins at its two ends."""
    runs: list[int] = []
    low, high = math.inf, -math.inf
    for least, most in zip((path - margins).tolist(), (path + margins).tolist(), strict=True):
        way = int(least > low) - int(most < high)
        if way and runs[-1:] != [way]:
            runs.append(way)
        low, high = (most, least) if way else (min(low, most), max(high, least))
    return runs


def _kink(scene: Scene, row: int, offsets: Array) -> float | None:
    """Where two straight pieces meet, if they fit clearly better than any cubic and miss little."""
    count, x = len(scene), scene.values[row]
    if scene.distinct[row] < 8:
        return None
    knots = scene.ordered[row, (np.linspace(0.1, 0.9, 33) * count).astype(np.intp)]
    gains = nested_gains(scene, hinges(x, knots)[:, None])[0][:, 0]
    cubic = nested_gains(scene, np.array([[x**2, x**3]]))[0][0, -1]
    noise = max(scene.fit.squares - gains.max(), 0) / scene.fit.df
    whole = float(np.square(scene.whiten(offsets)).sum())
    sharp = gains.max() - cubic > max(8 * noise, 0.03 * whole)
    return (
        float(knots[gains.argmax()]) if sharp and gains.max() > 0.95 * whole - 6 * noise else None
    )
