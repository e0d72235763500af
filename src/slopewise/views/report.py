"""What a report holds within its limits, and how much it leaves out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.checks.case import NAMED_ROWS
from slopewise.checks.finding import Refit
from slopewise.figures import pictures
from slopewise.figures.adjusting import with_sign_flipped
from slopewise.figures.forecast_panels import predictions_panel
from slopewise.figures.panel import Panel
from slopewise.figures.plotting import Plotted
from slopewise.narrative.parts import Finding
from slopewise.pipeline.grouping import Grouped
from slopewise.pipeline.result import Result
from slopewise.prediction.comparing import Ranking
from slopewise.prediction.predictions import Forecast
from slopewise.views import grids
from slopewise.views.grid import Grid

# Within these limits, and with labels of ordinary length, a report stays under 3 MB.
MOST_FIGURES, MOST_TERMS, MOST_ROWS, MOST_FLAGGED, MOST_SECTIONS = 16, 300, 2000, 1000, 40
_MOST_CELLS = 12_000


def shareable(result: Result) -> Result:
    """Its commands name the data file, and not its folder."""
    return replace(result, setting=result.setting.shareable)


def illustrated(result: Result, *, flip_sign: bool = False) -> dict[str, Any]:
    """Each finding with its figure, and the general figures that are not shown already."""
    findings: list[tuple[Finding, list[Panel]]] = [(f, []) for f in shareable(result).findings]
    if result.data is None:
        return {"findings": findings, "lead": None, "gallery": [], "undrawn": []}
    plotted = Plotted(result)
    lead, *general = pictures.panels(plotted, "all")
    titles = [lead.title]

    def unseen(panels: list[Panel]) -> list[Panel]:
        fresh = [panel for panel in panels if panel.title not in titles]
        room = max(0, MOST_FIGURES - len(titles))
        titles.extend(panel.title for panel in fresh)
        return [with_sign_flipped(panel) if flip_sign else panel for panel in fresh[:room]]

    diagnosed = result.diagnosis.findings if result.diagnosis else ()
    for (_, shown), evidence in zip(findings, diagnosed, strict=True):
        shown += unseen(pictures.for_finding(plotted, evidence))
    gallery = unseen(general)
    undrawn = titles[MOST_FIGURES:]
    return {"findings": findings, "lead": lead, "gallery": gallery, "undrawn": undrawn}


def undrawn_features(result: Result) -> int:
    return max(0, len(result.model.design.features) - pictures.MOST_FEATURES)


def model_figures(ranking: Ranking) -> dict[int, list[Panel]]:
    """By each model's place: the chosen one, and the next best while there is room."""
    places = range(len(ranking.models))
    best_first = sorted(places, key=lambda n: (n != ranking.best, ranking.held_out[n].rank))
    drawn = best_first[: MOST_FIGURES // 2]
    return {n: pictures.panels(Plotted(ranking.models[n]), "summary") for n in drawn}


def flagged_rows(result: Result, found: Finding) -> str:
    """Nothing, where the finding's own sentence has room to name them."""
    if len(found.rows) <= NAMED_ROWS:
        return ""
    rows = sorted(found.rows)[:MOST_FLAGGED]
    labels = (result.data and result.data.labels(np.array(rows))) or [""] * len(rows)
    names = (f"{n} ({label})" if label else n for n, label in zip(rows, labels, strict=True))
    if len(rows) == len(found.rows):
        return f"All {len(rows):,} rows: {words.listed(names, MOST_FLAGGED)}."
    return (
        f"The first {len(rows):,} rows: {', '.join(map(str, names))}. "
        f"There are {len(found.rows) - len(rows):,} more; --json has them all."
    )


def refit_is_comparable(result: Result) -> bool:
    """Whether the one refit has been fitted, to the same target in the same units."""
    refit = result.diagnosis and result.diagnosis.remedy and result.diagnosis.remedy.refit
    target = result.model.design.formula.target
    return isinstance(refit, Refit) and not refit.unconverted and refit.formula.target == target


@dataclass(frozen=True)
class GroupTable:
    grid: Grid
    terms: int
    of_terms: int


def group_table(grouped: Grouped) -> GroupTable:
    terms = grids.shared_terms(grouped)
    rows = min(len(grouped.groups), MOST_ROWS)
    shown = terms[: min(MOST_TERMS, _MOST_CELLS // max(1, rows))]
    return GroupTable(grids.whole_group_grid(grouped, rows, shown), len(shown), len(terms))


@dataclass(frozen=True)
class ShownPredictions:
    sentences: list[str]
    grid: Grid | None
    panels: list[Panel]


def predictions(forecast: Forecast) -> ShownPredictions:
    """A few in sentences, and more in a table."""
    panels = [predictions_panel(forecast)]
    if forecast.table.length <= grids.SPOKEN_PREDICTIONS:
        spoken = [prediction.sentence for prediction in forecast.records()]
        return ShownPredictions([*spoken, *forecast.notes], None, panels)
    grid = grids.prediction_grid(forecast, MOST_TERMS)
    return ShownPredictions([*forecast.summary, *forecast.notes], grid, panels)
