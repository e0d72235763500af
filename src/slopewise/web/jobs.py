"""What the page asks for. Each job is whole in itself, so any worker can do it."""

import json
import secrets
import shutil
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from slopewise import api, words
from slopewise.errors import FitError, SlopewiseError
from slopewise.files import write_text
from slopewise.formula.parser import parse_formula
from slopewise.pipeline.request import Request
from slopewise.results.calibration import Calibration
from slopewise.results.fit import Fit
from slopewise.results.groups import Groups
from slopewise.results.predictions import Predictions
from slopewise.tables.columns import name_of
from slopewise.tables.names import loosely
from slopewise.tables.previewing import preview_of
from slopewise.tables.sources.opening import open_source
from slopewise.tables.sources.stacked import StackedSource
from slopewise.teaching.exploring import starts
from slopewise.views import pages
from slopewise.web import offers
from slopewise.web.choices import Choices
from slopewise.web.picking import Picker

Reply = dict[str, Any]
Result = Fit | Groups | Calibration


@dataclass(frozen=True)
class Table:
    folder: Path
    name: str
    """Read from within its folder, so that messages and commands have the bare name."""


@dataclass(frozen=True)
class Job:
    kind: str
    table: Table | None
    asked: dict[str, Any]
    """As the browser sent it."""
    scratch: Path

    @property
    def choices(self) -> Choices:
        return Choices.of(self.asked.get("choices", {}))

    @property
    def file(self) -> str:
        if not self.table:
            raise FitError("Choose a table first.")
        return self.table.name

    @property
    def is_upload(self) -> bool:
        return bool(self.table and self.table.folder.parent == self.scratch)

    def result(self, choices: Choices) -> Result:
        function, keywords = choices.call
        result: Result = getattr(api, function)(choices.formula, self.file, **keywords)
        return result

    def run(self) -> Reply:
        with chdir(self.table.folder if self.table else self.scratch):
            try:
                return JOBS[self.kind](self)
            except SlopewiseError as error:
                return {"error": str(error), "html": self._question(error)}

    def _question(self, error: SlopewiseError) -> str:
        answers: list[offers.Offer] = []
        with suppress(SlopewiseError):
            answers += offers.answers_to(str(error), self.choices)
        return pages.render("app_question.html", message=str(error), answers=answers)


def _columns(job: Job) -> Reply:
    choices, names = job.choices, list[str]()
    request = Request.of(choices.options)
    with suppress(SlopewiseError):
        names += parse_formula(choices.formula or "").names
    stack = request.stack
    source = open_source(
        job.file, stack.names_in_sheet(names) if stack else names, request.file_options
    )
    preview = preview_of(StackedSource(source, stack) if stack else source)
    picker = typed = Picker.of(choices.formula, preview)
    for role, name in _picks(job.asked):
        picker = picker.with_target(name) if role == "target" else picker.with_feature_toggled(name)
    formula = choices.formula
    if picker.formula and (picker != typed or not formula):
        formula = picker.formula.text
    sheets = [offers.Offer(sheet, {"sheet": sheet}) for sheet in source.sheets]
    context = {"preview": preview, "picker": picker, "answers_to": offers.answers_to}
    return {
        "html": pages.render(
            "app_columns.html", file=job.file, choices=choices, sheets=sheets, **context
        ),
        "names": [column.name for column in preview.columns],
        "features": picker.features,
        "formula": formula or "",
        "ready": bool(picker.features if picker.formula else formula),
    }


def _picks(asked: dict[str, Any]) -> list[tuple[str, str]]:
    """The clicks on columns that the formula does not hold yet."""
    try:
        return [(str(role), str(name)) for role, name in asked.get("picks", ())]
    except (TypeError, ValueError):
        raise FitError("The page's clicks are malformed. Reload it.") from None


def _result(job: Job) -> Reply:
    result, pair = job.result(job.choices), []
    if "before" in job.asked:
        pair = [_beside(job.result(Choices.of(job.asked["before"]))), _beside(result)]
    choices, predictions, refusal = _predicted(result, job.choices)
    predicting = predictions is not None
    html = pages.render(
        "app_result.html",
        pair=pair,
        refit=offers.refit_of(result),
        put_back=list(offers.rows_to_put_back(choices)),
        commands=choices.commands(job.file, predicting=predicting),
        python=choices.python(job.file, predicting=predicting),
        has_model=not isinstance(result, Groups),
        upload=job.file if job.is_upload else None,
    )
    predicted = pages.render("app_predictions.html", predictions=predictions, refusal=refusal)
    return {"html": html, "report": _report(result), "predictions": predicted}


def _predicted(result: Result, choices: Choices) -> tuple[Choices, Predictions | None, str]:
    """The choices with values only for the fit's own features; the predictions, or why not."""
    if not isinstance(result, Fit):
        why = "Predictions are for one plain fit. Turn off Calibrate, or the fit for each level."
        return choices, None, why * bool(choices.at)
    inputs = {loosely(name): name for name in map(name_of, result.model.design.inputs)}
    at = {inputs[loosely(k)]: value for k, value in choices.at.items() if loosely(k) in inputs}
    if lacking := [name for name in inputs.values() if name not in at]:
        return choices, None, f"Give a value for {words.listed(lacking)} too." * bool(at)
    try:
        return replace(choices, at=at), result.predict(at=at) if at else None, ""
    except SlopewiseError as error:
        return choices, None, str(error)


def _beside(result: Result) -> dict[str, Any]:
    fit = getattr(result, "fit", None) or getattr(result, "pooled", result)
    figure = result.plot("data") if isinstance(result, Fit) else result.plot()
    return {"fit": fit, "verdict": result.verdict, "panels": figure.panels[:1]}


def _report(result: Result) -> str:
    if isinstance(result, Groups):
        return pages.group_page(result)
    if isinstance(result, Calibration):
        return pages.calibration_page(result, flip_sign=False)
    return pages.fit_page(result, flip_sign=False)


_WRITERS: dict[str, Callable[[Any, Path], None]] = {
    "report.html": lambda result, path: result.report(path),
    "rows.csv": lambda result, path: result.write_rows(path),
    "model.json": lambda result, path: result.save(path),
    "result.json": lambda result, path: write_text(path, json.dumps(result.to_dict(), indent=2)),
    **{f"figure.{kind}": lambda r, path: r.plot().save(path) for kind in ("png", "svg", "pdf")},
}


def _download(job: Job) -> Reply:
    name = str(job.asked.get("file"))
    path = job.scratch / secrets.token_hex(8)
    if name == "table" and job.is_upload:
        shutil.copyfile(job.file, path)
    elif name in _WRITERS and not (name == "model.json" and job.choices.by):
        _WRITERS[name](job.result(job.choices), path := path.with_suffix(Path(name).suffix))
    else:
        raise FitError("There is no such download.")
    return {"path": path}


def _explorer(job: Job) -> Reply:
    """With the user's own line first, where it is one that can be dragged."""
    try:
        options = job.choices.options
        own, why = starts(api.fit(job.choices.formula, job.file, **options)), ""
    except SlopewiseError as error:
        own, why = starts(None), str(error) * bool(job.table)
    return {"html": pages.render("app_explorer.html", starts=own, why=why, live=True)}


JOBS: dict[str, Callable[[Job], Reply]] = {
    "columns": _columns,
    "result": _result,
    "download": _download,
    "explorer": _explorer,
}


def warm_up() -> None:
    """The first fit and the first figure load a second's worth of libraries."""
    api.demo().plot().to_svg()
