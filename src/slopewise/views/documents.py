"""What `--json` prints."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any

from slopewise.pipeline.result import Result

if TYPE_CHECKING:
    from slopewise.calibration.calibrating import Calibrated
    from slopewise.narrative.means import LevelMeans
    from slopewise.pipeline.grouping import Grouped
    from slopewise.prediction.comparing import Ranking
    from slopewise.prediction.predictions import Forecast
    from slopewise.prediction.scoring import Scored
    from slopewise.teaching.working import Working

Document = dict[str, Any]
_SCALARS = (str, int, float, bool, type(None))


def plain(value: Any) -> Any:
    """Records and tuples as the dicts and lists that JSON has."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, tuple | list):
        return [item if type(item) in _SCALARS else plain(item) for item in value]
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {k: v if type(v) in _SCALARS else plain(v) for k, v in value.items()}
    return value.item() if hasattr(value, "item") else float(value)


def _fields(source: object, names: str) -> Document:
    return {name: plain(getattr(source, name)) for name in names.split()}


def fit_document(result: Result) -> Document:
    totals = result.model.totals
    return {
        "formula": result.formula,
        "verdict": plain(result.verdict),
        "rows": {
            "used": totals.rows,
            "dropped": totals.dropped.count,
            "dropped_rows": list(totals.dropped.rows),
            "dropped_because": dict(totals.dropped.reasons),
            "observations": int(totals.observations),
        },
        **_fields(
            result,
            "coefficients r_squared adjusted_r_squared uncentered_r_squared held_out_r_squared "
            "within_r_squared r_squared_sentence df_residual residual_sd f_statistic wald_f "
            "sums_of_squares own_shares cluster level gaps most_influential findings remedy "
            "unchecked equation notes undefined",
        ),
        "answers": plain(result.answers),
        "joint_tests": plain(result.joint_tests),
        **means_document(result.level_means),
        "chi_square": plain(result.chi_square),
        "conversions": plain(result.setting.changes),
    }


def means_document(found: LevelMeans | None) -> Document:
    return _fields(found, "means differences") if found else {"means": [], "differences": []}


def _prediction_context(forecast: Forecast) -> Document:
    return {**_fields(forecast.result, "formula verdict"), **_fields(forecast, "warnings notes")}


def _predictions(forecast: Forecast) -> Iterator[Document]:
    """Here the first numbers are on the fitted scale, and `own_units` has the others."""
    for place, prediction in enumerate(forecast.records()):
        record = plain(prediction)
        record |= record.pop("fitted_scale") or {}
        if forecast.at:
            record["at"] = forecast.typed(place)
        yield record


def prediction_document(forecast: Forecast) -> Document:
    return {**_prediction_context(forecast), "predictions": list(_predictions(forecast))}


def prediction_text(forecast: Forecast) -> Iterator[str]:
    """The same document a row at a time, so that its size does not matter."""
    yield json.dumps(_prediction_context(forecast))[:-1] + ', "predictions": ['
    for place, prediction in enumerate(_predictions(forecast)):
        yield (",\n" if place else "\n") + json.dumps(prediction, allow_nan=False)
    yield "\n]}\n"


def ranking_document(ranking: Ranking) -> Document:
    pairs = zip(ranking.models, ranking.held_out, strict=True)
    models = [{**fit_document(result), "held_out": plain(held)} for result, held in pairs]
    return {**_fields(ranking, "best sentence method notes nested_tests"), "models": models}


def score_document(scored: Scored) -> Document:
    own = "verdict r_squared sums_of_squares typical_error sentence findings unchecked"
    rows = fit_document(scored.line)["rows"]
    return {**_fields(scored, own), "rows": rows, "notes": list(scored.line.notes)}


def group_document(grouped: Grouped) -> Document:
    return {
        "formula": grouped.pooled.formula,
        **_fields(grouped, "by verdict findings slopes pairs unfitted"),
        "groups": [{"group": name, **fit_document(fit)} for name, fit in grouped.groups.items()],
        "pooled": fit_document(grouped.pooled),
    }


def calibration_document(calibrated: Calibrated) -> Document:
    own = "unknowns standards detection_limit quantification_limit limits_sentence tolerance"
    return {
        **fit_document(calibrated.fit),
        **_fields(calibrated, "verdict findings remedy"),
        "calibration_verdict": plain(calibrated.verdict),
        **_fields(calibrated, f"{own} working_range standards_sentence weighting"),
        "notes": [*calibrated.fit.notes, *calibrated.notes],
    }


def working_document(working: Working) -> Document:
    rows = zip(working.rows, working.observed, working.fitted, working.residuals, strict=True)
    return {
        "formula": working.fit.formula,
        "line": working.line,
        "residual_sign": "observed - fitted" if working.sign > 0 else "fitted - observed",
        "coefficients": [
            {"term": term, "estimate": float(value), "exact": str(value)}
            for term, value in zip(working.columns, working.estimates, strict=True)
        ],
        "table": [
            dict(zip(("row", "observed", "fitted", "residual"), plain(row), strict=True))
            for row in rows
        ],
        "sums_of_squares": _fields(working, "total regression residual"),
        **_fields(working, "cross_term r_squared residual_products"),
    }
