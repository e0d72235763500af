"""Built-in tables for the demo, the explorer and the lesson."""

from functools import cache

from slopewise.pipeline.fitting import fit_data
from slopewise.pipeline.result import Result

Columns = dict[str, list[float]]

# F. J. Anscombe, "Graphs in Statistical Analysis", The American Statistician 27 (1973).
_X: list[float] = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
ANSCOMBE: dict[str, Columns] = {
    "I": {"x": _X, "y": [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68]},
    "II": {"x": _X, "y": [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74]},
    "III": {"x": _X, "y": [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73]},
    "IV": {
        "x": [8, 8, 8, 8, 8, 8, 8, 19, 8, 8, 8],
        "y": [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.50, 5.56, 7.91, 6.89],
    },
}
FOUR: Columns = {"x": [1, 2, 3, 4], "y": [2, 3, 5, 6]}
FOUR_MOVED: Columns = {"x": [1, 2, 3, 4], "y": [2, 3, 5, 10]}
STUDY: Columns = {"hours (h)": [2, 4, 5, 1, 3], "score (points)": [55, 65, 80, 40, 60]}
FLATS: Columns = {
    "rooms": [3, 4, 5, 1, 2, 3],
    "central": [0, 0, 0, 1, 1, 1],
    "rent (hundreds a month)": [8, 8, 11, 7, 11, 12],
}


@cache
def quartet() -> dict[str, Result]:
    return {name: fit_data(columns, "y ~ x", {}) for name, columns in ANSCOMBE.items()}
