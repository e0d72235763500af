"""Whatever a user passes as data, opened as a source."""

import os
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from slopewise.errors import DataError
from slopewise.tables.execution.forks import require_polars
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources import formats
from slopewise.tables.sources.folders import expanded
from slopewise.tables.sources.frames import FrameSource, from_arrow, from_records, is_pandas
from slopewise.tables.sources.partitions import with_partitions
from slopewise.tables.sources.source import Source


def open_source(data: Any, names: Sequence[str], options: ReadOptions) -> Source:
    """`names` are the columns asked for, which help to find a file's header and sheet."""
    if isinstance(data, Mapping | pl.DataFrame) or is_pandas(data, "DataFrame"):
        return FrameSource(data, options)
    require_polars()
    if isinstance(data, str | os.PathLike):
        return _open_paths([data], names, options)
    if isinstance(data, list | tuple) and data:
        if all(isinstance(item, str | os.PathLike) for item in data):
            return _open_paths(data, names, options)
        if all(isinstance(item, Mapping) for item in data):
            return FrameSource(from_records(data), options)
    if isinstance(data, pl.LazyFrame):
        from slopewise.tables.sources.lazy import LazyFrameSource

        return LazyFrameSource(data, options)
    if isinstance(data, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ())):
        from slopewise.tables.sources.dask_frame import DaskSource

        return DaskSource(data, options)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        try:
            return FrameSource(from_arrow(data), options)
        except pl.exceptions.PolarsError as error:
            raise DataError(f"Cannot read this table: {error}") from error
    raise DataError(
        f"A {type(data).__name__} is not a table. Pass a path, a dict of columns or a data frame; "
        "for arrays use fit_xy(x, y)."
    )


def _open_paths(given: Sequence[Any], names: Sequence[str], options: ReadOptions) -> Source:
    paths, notes = expanded(given)
    sources = [_open_path(path, names, options) for path in paths]
    source, *others = with_partitions(sources, names)
    if others:
        from slopewise.tables.sources.several import SeveralSources

        source = SeveralSources([source, *others])
    source.notes = [*source.notes, *notes]
    return source


def _open_path(path: str, names: Sequence[str], options: ReadOptions) -> Source:
    from slopewise.tables.sources.inputs import open_file

    file = open_file(path)
    reader = formats.reader_of(file.read(0, formats.START_BYTES))
    if options.sheet is not None and reader != formats.WORKBOOK:
        raise DataError(f"{file.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    source: Source = pkgutil.resolve_name(f"{__package__}.{reader}")(file, names, options)
    source.paths = (path,)
    return source
