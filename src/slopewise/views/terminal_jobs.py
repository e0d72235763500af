"""What the command prints for everything other than a single fit."""

from collections.abc import Iterator, Mapping, Sequence

from slopewise import words
from slopewise.calibration.calibrating import Calibrated
from slopewise.checks.finding import Unchecked
from slopewise.figures.plotting import Plotted
from slopewise.figures.residual_panels import residual_panel
from slopewise.narrative.parts import Finding
from slopewise.narrative.summaries import NOT_CAUSE
from slopewise.pipeline.grouping import Grouped
from slopewise.pipeline.result import Result
from slopewise.prediction.comparing import Ranking
from slopewise.prediction.predictions import Forecast
from slopewise.prediction.scoring import Scored
from slopewise.views import grids, terminal
from slopewise.views.grid import Grid
from slopewise.views.means import show_group_means
from slopewise.views.page import Page
from slopewise.views.sketch import Sketch

_MOST_ROWS, _MOST_EXPLAINED = 40, 8


def show_predictions(page: Page, forecast: Forecast) -> None:
    rows = forecast.table.length
    if rows <= grids.SPOKEN_PREDICTIONS:
        for prediction in forecast.records():
            page.gap()
            page.say(prediction.sentence, lead=f"Row {prediction.row}: " if rows > 1 else "")
    else:
        if forecast.result.verdict.level == "warning":
            page.say(forecast.result.verdict.sentence, "warning")
        title = f"{forecast.result.formula}: {words.counted(rows, 'prediction')}"
        page.section(title, forecast.summary)
        page.table(grids.prediction_grid(forecast, _MOST_ROWS))
        if rows > _MOST_ROWS:
            page.say(f"and {rows - _MOST_ROWS:,} more rows; --rows FILE writes them all.", indent=2)
    terminal.show_notes(page, (), forecast.notes)


def show_ranking(page: Page, ranking: Ranking) -> None:
    page.say(ranking.sentence, "bold")
    page.gap()
    for place, result in enumerate(ranking.models, 1):
        page.say(words.shortened(result.formula, 200), lead=f"{place}: ", indent=2)
    page.table(grids.ranking_grid(ranking))
    page.gap()
    page.say(ranking.explanation)
    for test in ranking.nested_tests:
        page.gap()
        page.say(test.sentence)
    page.table(grids.lined_up_grid(ranking.models, _MOST_ROWS))
    terminal.show_notes(page, (), ranking.notes)
    _show_each(page, {f"Model {n}": model for n, model in enumerate(ranking.models, 1)})


def _show_each(page: Page, fits: Mapping[str, Result]) -> None:
    for title, result in fits.items():
        if terminal.in_detail(page, result):
            page.section(f"== {title} ==")
            terminal.show_everything(page, result)


def _show_rest(
    page: Page,
    fit: Result,
    findings: Sequence[Finding],
    data: Sequence[str],
    unchecked: Sequence[Unchecked],
) -> None:
    detailed = terminal.in_detail(page, fit)
    terminal.show_notes(page, findings if detailed else (), data, unchecked)
    if not detailed and (notes := terminal.notes_of(findings)):
        page.gap()
        terminal.show_closing(page, notes)


def show_score(page: Page, scored: Scored) -> None:
    terminal.show_verdict(page, scored.verdict, scored.findings)
    page.gap()
    page.say(scored.sentence)
    _show_rest(page, scored.line, scored.findings, scored.line.notes, scored.unchecked)


def group_warnings(grouped: Grouped, most: int) -> Iterator[tuple[str, Result]]:
    troubled = ((name, grouped.groups[name]) for name in grouped.troubled_first[:most])
    return ((name, result) for name, result in troubled if result.verdict.level == "warning")


def show_groups(page: Page, grouped: Grouped) -> None:
    terminal.show_verdict(page, grouped.verdict, grouped.findings)
    answers = grouped.answer_sentences
    page.section_if_any("You asked", answers[:_MOST_ROWS])
    if len(answers) > _MOST_ROWS:
        page.say(f"and {len(answers) - _MOST_ROWS:,} more; --json has them all.", indent=2)
    page.section(terminal.heading(grouped.pooled), [*grouped.sentences(6), NOT_CAUSE])
    if grouped.groups:
        page.table(grids.group_grid(grouped, _MOST_ROWS))
    if (more := len(grouped.groups) - _MOST_ROWS) > 0:
        page.say(f"and {more:,} more groups; --json has them all.", indent=2)
    if (more := len(grouped.slopes) - grids.SLOPES_IN_BRIEF) > 0:
        page.say(f"and {words.counted(more, 'more slope')}; --report has them all.", indent=2)
    if grouped.pooled.setting.means and not terminal.in_detail(page, grouped.pooled):
        show_group_means(page, grouped.by, grouped.groups)
    warned = group_warnings(grouped, _MOST_EXPLAINED)
    troubled = [f"{name}: {result.verdict.sentence}" for name, result in warned]
    unfitted = [f"{entry.group}: {entry.reason}" for entry in grouped.unfitted[:_MOST_ROWS]]
    page.section_if_any("Groups with a warning", troubled)
    page.section_if_any("Not fitted", unfitted)
    terminal.show_notes(page, (), grouped.notes)
    _show_each(page, {f"{grouped.by} = {name}": fit for name, fit in grouped.groups.items()})


def show_calibration(page: Page, calibrated: Calibrated) -> None:
    fit = calibrated.fit
    terminal.show_verdict(page, calibrated.verdict, calibrated.findings, own_refits=False)
    terminal.show_refit(page, calibrated.remedy)
    unknowns = calibrated.unknowns
    if unknowns:
        spoken = len(unknowns) <= grids.SPOKEN_PREDICTIONS and all(
            u.sample.isdigit() for u in unknowns
        )
        page.section("Unknowns", [unknown.sentence for unknown in unknowns] if spoken else ())
        if not spoken:
            page.table(grids.unknown_grid(calibrated))
            if grids.any_flag(calibrated):
                page.say(grids.FLAG_KEY, "dim", indent=2)
    page.section(terminal.heading(fit), calibrated.sentences)
    if calibrated.standards:
        page.table(grids.standard_grid(calibrated, _MOST_ROWS))
    if (more := len(calibrated.standards) - _MOST_ROWS) > 0:
        page.say(f"and {more:,} more standards; --json has them all.", indent=2)
    unchecked = fit.unchecked if fit.diagnosis else ()
    terminal.show_answers(page, fit)
    terminal.show_equation(page, fit)
    _show_rest(page, fit, calibrated.findings, (*fit.notes, *calibrated.notes), unchecked)


def show_quartet(page: Page, quartet: Mapping[str, Result]) -> None:
    page.say("Anscombe's quartet (1973): one line, one R², four verdicts.", "bold")
    rows = []
    for name, result in quartet.items():
        line = [f"{c.estimate:.2f}" for c in result.coefficients]
        rows.append([name, *line, f"{result.r_squared:.2f}", grids.verdict_cell(result)])
    page.table(Grid(["set", "intercept", "slope", "R²", "verdict"], rows, (0, 4)))
    for name, result in quartet.items():
        page.section(f"Set {name}: residuals against x")
        panel = residual_panel(Plotted(result), "x")
        page.verbatim("  " + line for line in Sketch.of(panel).lines(page.width))
        page.gap()
        page.say(result.verdict.sentence, result.verdict.level)
        for found in result.findings:
            if found.level == "warning":
                page.say(found.sentence, lead="! ")
                if remedy := found.remedy:
                    terms = zip(remedy.terms, remedy.estimates, strict=True)
                    estimates = words.listed(f"{term} {grids.cell(value)}" for term, value in terms)
                    page.say(f"The refit has {estimates}.", indent=2)
    page.gap()
    page.say('Now try your own table: slopewise fit data.csv "y ~ x"')
