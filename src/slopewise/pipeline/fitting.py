"""The main job: fit, check and read."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise import progress
from slopewise.arrays import union
from slopewise.checks.case import Case
from slopewise.checks.diagnosis import diagnose
from slopewise.checks.sampling import second_pass
from slopewise.checks.timeline import with_timeline
from slopewise.inference.choice import Covariances
from slopewise.model.fitting import fit_model
from slopewise.model.focus import require_focus
from slopewise.model.row_loss import naming_lost_rows
from slopewise.model.spec import Spec
from slopewise.narrative.answers import require_answers
from slopewise.pipeline.baselines import noting_lost_baselines
from slopewise.pipeline.binding import Bound, bind
from slopewise.pipeline.request import OUTLIERS, Request
from slopewise.pipeline.result import Result, Rows
from slopewise.tables.chunks import CHUNK_ROWS
from slopewise.tables.execution.threads import one_blas_thread
from slopewise.tables.table import TypedTable


def fit_data(data: Any, formula: str | None, options: Mapping[str, Any]) -> Result:
    request = Request.of(options)
    result = fit_first(bind(data, [formula], request), request)
    require_answers(result.model, result.quoted, request.ask)
    return result


def fit_first(bound: Bound, request: Request) -> Result:
    result = fit_bound(bound, bound.specs[0], request)
    require_focus(result.model)
    return result


def fit_bound(bound: Bound, spec: Spec, request: Request) -> Result:
    if OUTLIERS in request.without:
        first = fit_spec(bound, spec, checks=True)
        flagged = [row for found in first.findings if found.kind == "outlier" for row in found.rows]
        spec = replace(spec, without=union(spec.without, np.array(flagged, np.int64)))
    return fit_spec(bound, spec, checks=request.checks)


def fit_spec(bound: Bound, spec: Spec, *, checks: bool) -> Result:
    with bound.setting.cells.placing_faults(), naming_lost_rows(bound.table, spec):
        return _fitted(bound, spec, checks=checks)


def _fitted(bound: Bound, spec: Spec, *, checks: bool) -> Result:
    table, setting = bound.table, bound.setting
    with one_blas_thread() if len(table) > CHUNK_ROWS else nullcontext():
        progress.announce("Fitting")
        model, spares = fit_model(table, spec), bound.spares.beside(spec)
        setting = noting_lost_baselines(setting, spec, model)
        rows = Rows(table, spec, model, bound.labels, spares, bound.choice)
        if not checks:
            quoted = Covariances(table, rows.measurer, bound.choice).choose()
            return Result(rows.model, quoted, None, setting, rows, table.inputs)
        progress.announce("Checking")
        scatter, sample = second_pass(table, rows.measurer)
    case = with_timeline(Case(table, rows.measurer, sample, rows.labels, rows.spares), scatter)
    quoted, diagnosis = diagnose(case, scatter, bound.choice)
    assert isinstance(case.table, TypedTable)
    rows = replace(rows, table=case.table, sample=case.sample)
    return Result(rows.model, quoted, diagnosis, setting, rows, table.inputs)
