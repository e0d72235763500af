"""Results as data frames, and frames as files."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING

import polars as pl

from slopewise.errors import OutputError
from slopewise.files import PathLike, replacing
from slopewise.pipeline.result import Result
from slopewise.views.grid import SPREADSHEET_FORMULA, spreadsheet_text

if TYPE_CHECKING:
    from slopewise.calibration.calibrating import Calibrated

_TERM_SCHEMA = {
    "term": pl.String,
    **dict.fromkeys(["estimate", "std_error", "classical_std_error"], pl.Float64),
    **dict.fromkeys(["robust_std_error", "low", "high", "p_value"], pl.Float64),
    **dict.fromkeys(["interval_method", "unit"], pl.String),
    **dict.fromkeys(["standardized", "alone"], pl.Float64),
    "sentence": pl.String,
}
_UNKNOWN_SCHEMA = {
    "sample": pl.String,
    "replicates": pl.Int64,
    **dict.fromkeys(["reading", "dilution", "estimate", "std_error", "low", "high"], pl.Float64),
    **dict.fromkeys(["extrapolation", "below"], pl.String),
    "cv": pl.Float64,
    "disagrees": pl.Boolean,
}
_MEASURES = (
    "r_squared",
    "held_out_r_squared",
    "adjusted_r_squared",
    "residual_sd",
    "f_statistic",
    "wald_f",
)


def _ends(interval: tuple[float, float] | None) -> dict[str, float]:
    return dict(zip(("low", "high"), interval or (), strict=False))


def term_frame(results: Iterable[Result]) -> pl.DataFrame:
    rows = [vars(c) | _ends(c.interval) for result in results for c in result.coefficients]
    return pl.DataFrame(rows, _TERM_SCHEMA)


def model_frame(results: Iterable[Result]) -> pl.DataFrame:
    rows = [
        {
            "formula": result.formula,
            "rows": result.model.totals.rows,
            "dropped": result.model.totals.dropped.count,
            "df_residual": result.df_residual,
            **{name: getattr(result, name) for name in _MEASURES},
            "verdict": result.verdict.level,
        }
        for result in results
    ]
    return pl.DataFrame(rows, schema_overrides=dict.fromkeys(_MEASURES, pl.Float64))


def unknown_frame(calibrated: "Calibrated") -> pl.DataFrame:
    rows = [
        vars(u) | _ends(u.interval) | {"replicates": len(u.readings)} for u in calibrated.unknowns
    ]
    return pl.DataFrame(rows, _UNKNOWN_SCHEMA)


def safe_for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    texts = pl.col(pl.String)
    guarded = pl.when(texts.str.contains(SPREADSHEET_FORMULA)).then("'" + texts).otherwise(texts)
    return frame.with_columns(guarded.name.keep()).rename(spreadsheet_text)


def write_frames(
    frames: Iterator[pl.DataFrame], path: PathLike, inputs: Iterable[PathLike]
) -> None:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".csv", ".tsv", ".parquet"):
        raise OutputError(f"Cannot tell the format of {path}. End it in .csv, .tsv or .parquet.")
    with replacing(path, inputs) as stream:
        if suffix == ".parquet":
            _write_parquet(frames, stream)
            return
        separator = "\t" if suffix == ".tsv" else ","
        for place, frame in enumerate(map(safe_for_spreadsheets, frames)):
            stream.write(frame.write_csv(include_header=not place, separator=separator).encode())


def _write_parquet(frames: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    from polars.io.plugins import register_io_source

    first = next(frames)
    source = register_io_source(lambda *_: chain([first], frames), schema=first.schema)
    try:
        source.sink_parquet(stream)
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).partition("\n")[0]) from error
