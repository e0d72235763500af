"""Results as small tables of text, shared by the terminal, the pages and the exports."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from slopewise import words
from slopewise.narrative.parts import Coefficient, Interval, Remedy
from slopewise.narrative.reading import Reading, term_name
from slopewise.pipeline.result import Result
from slopewise.views.grid import Grid

if TYPE_CHECKING:
    from slopewise.calibration.calibrating import Calibrated
    from slopewise.pipeline.group_pairs import GroupPairs
    from slopewise.pipeline.grouping import Grouped
    from slopewise.prediction.comparing import Ranking
    from slopewise.prediction.predictions import Forecast

NONE = "-"
FLAG_KEY = (
    "outside: beyond the standards' range. LOD, LOQ: the detection and quantification limits. "
    "CV: the replicates disagree by more than expected, which widens the interval."
)
SLOPES_IN_BRIEF, SPOKEN_PREDICTIONS = 2, 5


def cell(value: float | None, digits: int = 3) -> str:
    return NONE if value is None else words.number(value, digits)


def share_cell(value: float | None) -> str:
    return NONE if value is None else words.r_squared(value)


def interval_cell(interval: Interval | None) -> str:
    return words.span(*interval) if interval else NONE


def within_cell(value: float | None, interval: Interval | None) -> str:
    if value is None:
        return NONE
    return words.measured(value, interval and (interval[1] - interval[0]) / 2)


def estimate_cell(coefficient: Coefficient) -> str:
    return within_cell(coefficient.estimate, coefficient.interval)


def p_cell(value: float | None) -> str:
    return "<0.0001" if value is not None and value < 1e-4 else cell(value, 2)


def _term_head(result: Result) -> list[str]:
    plain = result.quoted.method == "classical" or result.quoted.is_known
    method = "" if plain else f"{result.quoted.method} "
    return ["term", "estimate", "std error", f"{result.quoted.percent} {method}interval", "p"]


def _term_row(term: str, numbers: Mapping[str, Any]) -> list[str]:
    interval, error = numbers["interval"], numbers["std_error"]
    return [
        term,
        within_cell(numbers["estimate"], interval),
        NONE if error is None else words.number(error, 3, zeros=True),
        interval_cell(interval),
        p_cell(numbers["p_value"]),
    ]


def term_grid(result: Result, most: int | None = None, *, full: bool = False) -> Grid:
    plain = result.quoted.method == "classical" or result.quoted.is_known
    method = "" if plain else f"{result.quoted.method} "
    design = result.model.design
    several = len(design.features) > 1 and len(design.formula.terms) > 1
    head = _term_head(result) + ["alone", "standardized"] * several + ["unit"] * full
    rows = []
    for c in result.coefficients[:most]:
        row = _term_row(c.term, vars(c))
        if several:
            row.append(within_cell(c.alone, c.interval))
            row.append(NONE if c.standardized is None else f"{c.standardized:z.2f}")
        rows.append(row + [c.unit or ""] * full)
    if full:
        # Programs read the exports, in which the error comes just before the unit.
        head[2] = f"{method}std error"
        for row in (head, *rows):
            row.insert(-1, row.pop(2))
    return Grid(head, rows, (0, len(head) - 1) if full else (0,))


Entry = tuple[tuple[int, ...], bool]
"""The coefficients in a row of the short table, and whether they are folded into a count."""


def brief_entries(
    result: Result, reading: Reading, unfolded: Collection[int], most: int
) -> tuple[Entry, ...]:
    """A factor has one row unless it is `unfolded`. Of too many rows, those in focus are kept."""
    focus = set(reading.focus)
    listed: list[Entry] = [((0,), False)] * result.model.design.has_intercept
    for term, places in reading.terms.items():
        if len(places) == 1 or not reading.levels_in(term):
            listed += [((place,), False) for place in places]
            continue
        own = places if term in unfolded else []
        own = [p for p in own if p in focus] if term in reading.crowded else own
        listed += [((place,), False) for place in own]
        listed += [(tuple(rest), True)] if (rest := sorted(set(places) - set(own))) else []
    if len(listed) > most + 1:
        listed = sorted(sorted(listed, key=lambda entry: entry[0][0] not in focus)[:most])
    return tuple(listed)


def brief_row(result: Result, entry: Entry) -> list[str]:
    places, folded = entry
    if folded:
        return _folded_row(result, places)
    return _term_row(
        result.model.design.columns[places[0]].name, result.coefficient_numbers[places[0]]
    )


def brief_grid(result: Result, rows: Mapping[Entry, list[str]]) -> Grid:
    more = len(result.model.names) - sum(len(places) for places, _ in rows)
    rest = [[f"and {more:,} more", "", "", "", ""]] if more else []
    return Grid(_term_head(result), [*rows.values(), *rest], least_name=14)


def _folded_row(result: Result, places: Sequence[int]) -> list[str]:
    design = result.model.design
    name = term_name(design.formula.terms[design.columns[places[0]].term])
    lost = len(set(places) & set(result.model.redundant))
    return [
        name,
        words.counted(len(places), "term"),
        "",
        f"{lost:,} not estimable" * bool(lost),
        "",
    ]


def model_grid(result: Result) -> Grid:
    squares = result.sums_of_squares
    rows = [
        ["rows used", f"{result.model.totals.rows:,}"],
        ["R²", share_cell(result.r_squared)],
        *[["within R²", share_cell(result.within_r_squared)]] * bool(result.model.design.absorbed),
        ["held-out R²", share_cell(result.held_out_r_squared)],
        ["adjusted R²", share_cell(result.adjusted_r_squared)],
        ["residual SD", cell(result.residual_sd, 4)],
        ["residual degrees of freedom", f"{result.df_residual:,}"],
        [
            "F" if result.quoted.matrix is None else f"F ({result.quoted.method})",
            cell(result.wald_f, 4),
        ],
        *([f"{name} sum of squares", cell(value, 6)] for name, value in vars(squares).items()),
    ]
    return Grid(["measure", "value"], rows)


def verdict_cell(result: Result) -> str:
    kinds = dict.fromkeys(found.kind for found in result.findings if found.level == "warning")
    return ", ".join(kinds) or result.verdict.level


def ranking_grid(ranking: Ranking) -> Grid:
    rows = []
    for place, (result, held) in enumerate(zip(ranking.models, ranking.held_out, strict=True)):
        name = f"{place + 1}{' *' if place == ranking.best else ''}"
        scores = [share_cell(result.r_squared), share_cell(held.r_squared), cell(held.error, 4)]
        rows.append([name, str(result.model.rank), *scores, verdict_cell(result)])
    return Grid(["model", "terms", "R²", "held-out R²", "held-out error", "verdict"], rows, (0, 5))


def refit_grid(result: Result, remedy: Remedy, most: int) -> Grid:
    own = {c.term: c for c in result.coefficients}
    refitted = dict(zip(remedy.terms, remedy.estimates, strict=True))
    cells = {}
    for term in own | refitted:
        before = estimate_cell(own[term]) if term in own else ""
        after = within_cell(refitted.get(term), own[term].interval if term in own else None)
        # A spline's pieces mean nothing one by one.
        if piece := re.fullmatch(r"(spline\(.*\))\[\d+\]", term):
            cells[piece[1]] = ["a curve" * (term in own), "a curve" * (term in refitted)]
        else:
            cells[term] = [before, after if term in refitted else ""]
    rows = [[term, *pair] for term, pair in cells.items()][:most]
    if (more := len(cells) - most) > 0:
        rows.append([f"and {more:,} more", "", ""])
    rows.append(["R²", share_cell(result.r_squared), share_cell(remedy.r_squared)])
    return Grid(["term", "this fit", "the refit"], rows)


def lined_up_grid(results: Sequence[Result], most: int) -> Grid:
    held = [{c.term: estimate_cell(c) for c in result.coefficients} for result in results]
    terms = list(dict.fromkeys(term for estimates in held for term in estimates))
    rows = [[t, *(e.get(t, "") for e in held)] for t in terms[:most]]
    if len(terms) > most:
        rows.append([f"and {len(terms) - most:,} more", *[""] * len(held)])
    return Grid(["term", *(f"model {place + 1}" for place in range(len(results)))], rows)


def group_grid(grouped: Grouped, most: int) -> Grid:
    """For a terminal: the first slopes, and the interval of the very first."""
    design = grouped.pooled.model.design
    last = [] if design.columns[-1].pieces else grouped.pooled.model.names[-1:]
    terms = [slope.term for slope in grouped.slopes[:SLOPES_IN_BRIEF]] or last
    ranged = {"Intercept": False} if design.has_intercept and not design.splines else {}
    ranged |= {term: not place for place, term in enumerate(terms)}
    rows = []
    for name in grouped.troubled_first[:most]:
        result = grouped.groups[name]
        own = {c.term: (estimate_cell(c), interval_cell(c.interval)) for c in result.coefficients}
        row = [name, f"{result.model.totals.rows:,}"]
        for term, with_interval in ranged.items():
            row += own.get(term, (NONE, NONE))[: 1 + with_interval]
        rows.append([*row, share_cell(result.r_squared), verdict_cell(result)])
    head = [grouped.by, "rows"]
    for term, with_interval in ranged.items():
        head += [term, *[f"{grouped.pooled.quoted.percent} interval"] * with_interval]
    head += ["R²", "verdict"]
    return Grid(head, rows, (0, len(head) - 1), least_name=20)


def shared_terms(grouped: Grouped) -> list[str]:
    """Slopes first. Each group's spline has its own knots, and so its own kind of intercept."""
    design = grouped.pooled.model.design
    names = [column.name for column in design.columns[1:] if not column.pieces]
    return names + ["Intercept"] * (design.has_intercept and not design.splines)


def whole_group_grid(grouped: Grouped, most: int, terms: Sequence[str]) -> Grid:
    rows = []
    for name in grouped.troubled_first[:most]:
        result = grouped.groups[name]
        own = {c.term: _with_interval(c) for c in result.coefficients}
        shares = map(share_cell, (result.r_squared, result.held_out_r_squared))
        row = [name, verdict_cell(result), f"{result.model.totals.rows:,}"]
        rows.append([*row, *(own.get(term, NONE) for term in terms), *shares])
    return Grid([grouped.by, "verdict", "rows", *terms, "R²", "held-out R²"], rows, (0, 1))


def _with_interval(c: Coefficient) -> str:
    return estimate_cell(c) + (f" ({interval_cell(c.interval)})" if c.interval else "")


def pair_grid(pairs: GroupPairs, percent: str) -> Grid:
    rows = [
        [
            " − ".join(each.groups),
            within_cell(each.estimate, each.interval),
            interval_cell(each.interval),
            p_cell(each.p_value),
        ]
        for each in pairs.differences
    ]
    return Grid(["pair", "difference", f"{percent} interval, for all pairs at once", "p"], rows)


def any_flag(calibrated: Calibrated) -> bool:
    return any(u.extrapolation or u.below or u.disagrees for u in calibrated.unknowns)


def unknown_grid(calibrated: Calibrated, most: int | None = None) -> Grid:
    diluted = any(unknown.dilution != 1 for unknown in calibrated.unknowns)
    repeated = any(unknown.cv is not None for unknown in calibrated.unknowns)
    rows = []
    for unknown in calibrated.unknowns[:most]:
        flags = ["outside"] * bool(unknown.extrapolation) + ["CV"] * unknown.disagrees
        if unknown.below:
            flags.append({"detection": "<LOD", "quantification": "<LOQ"}[unknown.below])
        row = [unknown.sample, str(len(unknown.readings))]
        row += [cell(unknown.reading, 5)]
        row += [NONE if unknown.cv is None else f"{unknown.cv:.1%}"] * repeated
        row += [cell(unknown.dilution, 6)] * diluted
        row += [within_cell(unknown.estimate, unknown.interval), interval_cell(unknown.interval)]
        rows.append([*row, " ".join(flags)])
    interval = f"{calibrated.fit.quoted.percent} interval"
    head = [
        "sample",
        "n",
        "reading",
        *["CV"] * repeated,
        *["dilution"] * diluted,
        calibrated.feature_label,
        interval,
        "flag",
    ]
    return Grid(head, rows, (0, len(head) - 1), least_name=16)


def standard_grid(calibrated: Calibrated, most: int) -> Grid:
    rows = [
        [
            str(standard.row),
            cell(standard.nominal, 6),
            cell(standard.reading, 6),
            cell(standard.estimate, 4),
            NONE if standard.relative_error is None else f"{standard.relative_error:+z.1%}",
            "fails" if standard.within_tolerance is False else "",
        ]
        for standard in calibrated.standards[:most]
    ]
    head = ["row", calibrated.feature_label, "reading", "reads back as", "error", ""]
    return Grid(head, rows, (0, 5))


def prediction_grid(forecast: Forecast, most: int) -> Grid:
    rows = []
    for place, prediction in enumerate(islice(forecast.records(), most)):
        which = forecast.typed(place).values() or [str(prediction.row)]
        ends = prediction.mean_interval, prediction.prediction_interval
        numbers = cell(prediction.estimate, 5), *map(interval_cell, ends)
        rows.append([*which, *numbers, prediction.extrapolation or ""])
    centre = forecast.centre
    name = forecast.own_column or forecast.result.model.design.target_name
    head = [*(forecast.at or ["row"]), name, f"{centre} within", "new row within", "extrapolation"]
    return Grid(head, rows, (*range(len(head) - 4), len(head) - 1))
