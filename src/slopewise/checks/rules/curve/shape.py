"""A bend in words."""

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Phrase
from slopewise.checks.rules.curve.bends import Bend, hinges
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.scene import Scene, nested_gains
from slopewise.model.drivers import Base, Category, Fitted

_ROWS_A_STRETCH, _MOST_STRETCHES = 4, 24
# A rise or fall counts from this share of the whole range, and this many standard errors.
_VISIBLE, _SURE, _SHOWS = 0.15, 4, 2.5


def described(scene: Scene, bend: Bend, offsets: Array) -> tuple[str, Phrase]:
    """As a clause, and as a sentence."""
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
        shape: Phrase = _shape(scene, driver, bend, _across_levels(scene, bend, offsets))
    else:
        at = scene.value(driver, kink)
        shape = "changes slope sharply (a kink)", (" near ", at) if at else ""
    return f"the data curve along {names[0]}", (opening, shape, ".")


def _across_levels(scene: Scene, bend: Bend, offsets: Array) -> Array:
    """The bend as one curve: absorbed levels have each taken their own share out of it."""
    if not len(scene.absorbed):
        return offsets
    columns, along = bend.columns(scene), scene.along(bend.features[0])
    curve = bend.remedied(scene).fit.coefficients[-len(columns) :] @ columns
    inside = scene.whiten(scene.within(np.array([along, curve])))
    return np.asarray(curve - Trial(inside[:1], inside[1]).coefficients[0] * along)


def _shape(scene: Scene, driver: Base | Fitted, bend: Bend, offsets: Array) -> str:
    """The shape in words, read off the means of stretches of the rows themselves."""
    row, bent = scene.row_of(driver), bend.remedied(scene)
    model, design = scene.model, scene.model.design
    place = design.linear_column(driver.place) if isinstance(driver, Base) else None
    sloped = place is not None and design.columns[place].stands_alone
    x = scene.values[row]
    misses = bent.target - bent.fit.coefficients @ bent.columns
    heights = offsets + misses
    if sloped:
        heights = heights + model.solution.high[place] * scene.ruler.scales[row] / scene.unit * x
        heights += (scene.fit.coefficients @ scene.columns) * (len(design.columns) == 2)
    # A faint bend shows only in long stretches.
    count = min(max(len(x) // _ROWS_A_STRETCH, min(len(x), 10)), _MOST_STRETCHES)
    count = min(count, max(5, int(len(x) * (bend.size / _SHOWS) ** 2)))
    owners = scene.sorting[row].argsort() * count // len(x)
    sizes = np.bincount(owners)
    across, path = (np.bincount(owners, values) / sizes for values in (x, heights))
    noise = _SURE * misses.std() / np.sqrt(sizes.min())
    runs = _runs(path, max(_VISIBLE * np.ptp(path), noise))
    if len(runs) > 3:
        return "goes up and down in waves"
    if len(runs) == 3:
        turns = "rises, falls and rises" if runs[0] > 0 else "falls, rises and falls"
        return f"{turns} again" if sloped else "follows an S-shape"
    if len(runs) == 2 and sloped:
        return "rises and then falls" if runs[0] > 0 else "falls and then rises"
    above = path - np.interp(across, across[[0, -1]], path[[0, -1]])
    if min(above.max(), -above.min()) > max(np.abs(above).max() / 3, noise):
        return "follows an S-shape, or moves in steps"
    upward = -above.min() > above.max()
    if not sloped or not runs:
        return f"bends {'up' if upward else 'down'}"
    if upward != (runs[0] > 0):
        return f"{'falls' if upward else 'rises'} and then levels off"
    return "bends up, rising ever faster" if upward else "bends down, falling ever faster"


def _runs(path: Array, least: float) -> list[int]:
    """The direction of each rise or fall of more than `least`."""
    runs: list[int] = []
    low = high = path[0]
    for height in path:
        low, high = min(low, height), max(high, height)
        way = int(height - low > least) - int(high - height > least)
        if way and runs[-1:] != [way]:
            runs.append(way)
        if way:
            low = high = height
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
