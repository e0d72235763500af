"""What the page asks for. Each job is whole in itself, so any worker can do it."""

import json
import secrets
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from slopewise import api
from slopewise.errors import FitError, SlopewiseError
from slopewise.files import write_text
from slopewise.formula.parser import parse_formula
from slopewise.pipeline.request import Request
from slopewise.results.calibration import Calibration
from slopewise.results.fit import Fit
from slopewise.results.groups import Groups
from slopewise.tables.previewing import preview_of
from slopewise.tables.sources.opening import open_source
from slopewise.tables.sources.stacked import StackedSource
from slopewise.teaching.exploring import starts
from slopewise.views import pages
from slopewise.web import offers
from slopewise.web.choices import Choices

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
    picker = offers.Picker.of(choices.formula, preview)
    context = {"preview": preview, "picker": picker, "answers_to": offers.answers_to}
    return {
        "html": pages.render("app_columns.html", file=job.file, choices=choices, **context),
        "names": [column.name for column in preview.columns],
        "features": picker.formula.features + picker.formula.absorbed if picker.formula else (),
        "formula": picker.formula and picker.formula.text,
    }


def _result(job: Job) -> Reply:
    choices = job.choices
    result, before = job.result(choices), None
    if "before" in job.asked:
        before = job.result(Choices.of(job.asked["before"]))
    predictions = refusal = None
    if isinstance(result, Fit):
        inputs = {getattr(key, "name", key) for key in result.model.design.inputs}
        choices = replace(choices, at={k: v for k, v in choices.at.items() if k in inputs})
        try:
            predictions = result.predict(at=choices.at) if choices.at else None
        except SlopewiseError as error:
            refusal = str(error)
    predicting = predictions is not None
    html = pages.render(
        "app_result.html",
        pair=[_beside(each) for each in (before, result)] if before else [],
        refit=offers.refit_of(result),
        put_back=list(offers.rows_to_put_back(choices)),
        commands=choices.commands(job.file, predicting=predicting),
        python=choices.python(job.file, predicting=predicting),
        has_model=not isinstance(result, Groups),
    )
    predicted = pages.render("app_predictions.html", predictions=predictions, refusal=refusal)
    return {"html": html, "report": _report(result), "predictions": predicted}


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
    if name not in _WRITERS or (name == "model.json" and job.choices.by):
        raise FitError("There is no such download.")
    path = job.scratch / f"{secrets.token_hex(8)}-{name}"
    _WRITERS[name](job.result(job.choices), path)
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
