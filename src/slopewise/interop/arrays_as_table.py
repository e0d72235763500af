"""Bare arrays of features and a target, fitted as a table with a formula."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.formula.expressions import backticked
from slopewise.pipeline.fitting import fit_data
from slopewise.pipeline.result import Result
from slopewise.tables.sources.frames import Indexed, is_pandas, require_one_index


def fit_arrays(
    x: Any,
    y: Any,
    options: Mapping[str, Any],
    *,
    intercept: bool = True,
    names: Sequence[str] | None = None,
    target: str | None = None,
    index: Any = None,
    groups: Array | None = None,
) -> Result:
    require_one_index(
        {"x": x, "y": y, **{name: options.get(name) for name in ("weights", "sigma")}}
    )
    features = _features(x, names)
    columns = Indexed(features)
    indexes = [v.index for v in (x, y) if is_pandas(v, "Series") or is_pandas(v, "DataFrame")]
    columns.index = next(iter(indexes), index)
    target = unused_name(target or _own_name(y) or "y", columns)
    columns[target] = one_column(y)
    options = naming_weights(columns, options)
    if groups is not None and (cluster := options.get("cluster")):
        options = {**options, "cluster": unused_name(cluster, columns)}
        columns[options["cluster"]] = groups
    terms = ["0"] * (not intercept) + [backticked(name) for name in features]
    formula = f"{backticked(target)} ~ {' + '.join(terms) or '1'}"
    return fit_data(columns, formula, options)


def one_column(values: Any) -> Any:
    """A table of one column as that column."""
    if getattr(values, "shape", ())[1:] != (1,):
        return values
    return values.iloc[:, 0] if is_pandas(values, "DataFrame") else np.asarray(values)[:, 0]


def naming_weights(columns: dict[str, Any], options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Weights or error bars given as values join the columns, and the options name them."""
    for option, stem in (("weights", "weight"), ("sigma", "sigma")):
        given = options.get(option)
        if not isinstance(given, str | None) and (option == "weights" or np.ndim(given)):
            columns[name := unused_name(stem, columns)] = given
            options = {**options, option: name}
    return options


def _own_name(values: Any) -> str:
    name = getattr(values, "name", None)
    return name.strip() if isinstance(name, str) else ""


def unused_name(name: str, columns: Container[str]) -> str:
    while name in columns:
        name += "_"
    return name


def _features(x: Any, names: Sequence[str] | None) -> dict[str, Any]:
    if isinstance(x, Mapping) or hasattr(x, "columns"):
        keys = list(x if isinstance(x, Mapping) else x.columns)
        columns = [x[key] for key in keys]
        own = [key.strip() if isinstance(key, str) else f"x{n + 1}" for n, key in enumerate(keys)]
    else:
        if not hasattr(x, "ndim") and len(x) and isinstance(x[0], list | tuple | np.ndarray):
            x = np.array(x, dtype=object)
        if getattr(x, "ndim", 1) == 2:
            columns = [x[:, place] for place in range(x.shape[1])]
        else:
            columns = [x]
        numbered = [f"x{n + 1}" for n in range(len(columns))]
        own = [_own_name(x) or "x"] if len(columns) == 1 else numbered
    own = own if names is None else [str(name).strip() for name in names]
    if len(set(own)) != len(columns) or len(own) != len(columns):
        raise DataError(f"The {len(columns)} columns of x need as many different names.")
    return dict(zip(own, columns, strict=True))
