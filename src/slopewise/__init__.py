"""Fit a least-squares line, read it in words and units, and learn when not to believe it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slopewise.errors import (
    ColumnError,
    DataError,
    FitError,
    FormulaError,
    LimitError,
    ModelFileError,
    OutputError,
    SlopewiseError,
    UnitError,
)

if TYPE_CHECKING:
    from slopewise.api import (
        calibrate,
        check,
        compare,
        demo,
        explore,
        fit,
        fit_xy,
        lesson,
        load,
        score,
        table,
        work,
    )
    from slopewise.results.fit import Fit

__version__ = "0.1.0"
__all__ = [
    "ColumnError",
    "DataError",
    "Fit",
    "FitError",
    "FormulaError",
    "LimitError",
    "ModelFileError",
    "OutputError",
    "SlopewiseError",
    "UnitError",
    "calibrate",
    "check",
    "compare",
    "demo",
    "explore",
    "fit",
    "fit_xy",
    "lesson",
    "load",
    "score",
    "table",
    "work",
]


def __getattr__(name: str) -> Any:
    """NumPy and Polars load on first use, so that `--help` and completion answer at once."""
    if name not in __all__:
        raise AttributeError(f"module 'slopewise' has no attribute {name!r}")
    return getattr(import_module("slopewise.api"), name)


def __dir__() -> list[str]:
    return __all__
