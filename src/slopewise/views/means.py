"""Adjusted means and their differences, as tables and as text."""

from collections.abc import Mapping
from itertools import islice

from slopewise import words
from slopewise.narrative.means import LevelMeans
from slopewise.pipeline.result import Result
from slopewise.views import grids
from slopewise.views.grid import Grid
from slopewise.views.page import WIDTH, Page

_MOST_PAIRS, _MOST_SPOKEN, _MOST_GROUPS = 15, 6, 4


def title(found: LevelMeans) -> str:
    unit = found.means[0].unit
    return f"Means of {found.target}{f' ({unit})' if unit else ''} by {found.feature}"


def sentences(found: LevelMeans) -> list[str]:
    """The tables are on the fitted scale, so a logged target's are also read out."""
    said = list(found.sentences)
    if found.logged:
        for entries in (found.means, found.clearest_first):
            said += [each.sentence for each in entries if each.estimate is not None][:_MOST_SPOKEN]
    reasons = dict.fromkeys([m.reason for m in found.means] + [d.reason for d in found.differences])
    return said + [f"A dash means that {reason}." for reason in reasons if reason]


def mean_grid(found: LevelMeans) -> Grid:
    rows = [
        [
            mean.level,
            grids.within_cell(mean.estimate, mean.interval),
            words.number(mean.std_error, zeros=True) if mean.std_error else grids.NONE,
            grids.interval_cell(mean.interval),
        ]
        for mean in found.means
    ]
    return Grid([found.feature, "mean", "std error", f"{found.percent} interval"], rows)


def difference_grid(found: LevelMeans, most: int | None) -> Grid:
    """Of too many pairs, the clearest are kept."""
    more = max(0, len(found.differences) - most) if most else 0
    rows = [
        [
            " − ".join(each.levels),
            grids.within_cell(each.estimate, each.interval),
            grids.interval_cell(each.interval),
            grids.p_cell(each.p_value),
        ]
        for each in (found.clearest_first[:most] if more else found.differences)
    ]
    rows += [[f"and {more:,} less clear", "", "", ""]] * bool(more)
    head = ["pair", "difference", f"{found.percent} Tukey interval", "p"]
    # A cut in the middle would take the minus sign.
    return Grid(head, rows, least_name=WIDTH - 16)


def show_means(page: Page, found: LevelMeans | None, *, every_pair: bool, where: str = "") -> None:
    if found:
        page.section(title(found) + where, sentences(found))
        page.table(mean_grid(found))
        page.table(difference_grid(found, None if every_pair else _MOST_PAIRS))


def show_group_means(page: Page, by: str, groups: Mapping[str, Result]) -> None:
    for name, fit in islice(groups.items(), _MOST_GROUPS):
        show_means(page, fit.level_means, every_pair=False, where=f", where {by} is {name}")
    if (more := len(groups) - _MOST_GROUPS) > 0:
        page.say(f"--details has the means of {words.counted(more, 'more group')}.", indent=2)
