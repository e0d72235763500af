"""The levels that `--baseline` puts first, and the category that `--means` names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from slopewise import words
from slopewise.errors import DataError
from slopewise.model.categories import category_for_means, require_category
from slopewise.model.model import Model
from slopewise.model.spec import Spec, feature_keys
from slopewise.narrative.setting import Setting
from slopewise.pipeline.request import Request
from slopewise.tables.columns import Key
from slopewise.tables.table import TypedTable


def with_baselines(specs: Sequence[Spec], table: TypedTable, request: Request) -> list[Spec]:
    """Refuses, before any fit, a column or a level that is not there."""
    columns = {key: table.columns[key] for spec in specs for key in feature_keys(spec.formula)}
    levels = {key: column.levels for key, column in columns.items() if column.kind == "category"}
    if request.means is not None:
        category_for_means(request.means, levels)
    if not isinstance(request.baseline, Mapping):
        raise DataError('baseline gives each column its level, as in {"arm": "placebo"}.')
    chosen = {}
    for name, level in request.baseline.items():
        key = require_category("--baseline", str(name), levels)
        chosen[key] = _level_called(level, key, levels[key])
    return [replace(spec, baselines=tuple(chosen.items())) for spec in specs]


def _level_called(asked: Any, key: Key, levels: tuple[str, ...]) -> str:
    text = str(asked)
    if text in levels:
        return text
    alike = [lv for lv in levels if lv.casefold() in (text.casefold(), text.removesuffix(".0"))]
    if len(alike) == 1:
        return alike[0]
    raise DataError(
        f"{key} has no level {words.quoted(text)} to be the baseline. "
        f"Choose {words.listed(map(words.quoted, levels), 12, 'or')}."
    )


def noting_lost_baselines(setting: Setting, spec: Spec, model: Model) -> Setting:
    levels = model.design.levels
    lost = [
        f"No fitted row has {key} = {level}, so the baseline is {levels[key][0]}."
        for key, level in spec.baselines
        if key in levels and levels[key][0] != level
    ]
    return (
        replace(setting, notes=tuple(dict.fromkeys((*setting.notes, *lost)))) if lost else setting
    )
