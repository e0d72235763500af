"""Tables that are already in memory: dicts, pandas, Polars and Arrow. None is modified."""

import datetime
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.tables.cells import Cells, LazyCells
from slopewise.tables.execution.forks import require_polars
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces, Receipt, piece_of
from slopewise.tables.names import Headers
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources import dictionaries
from slopewise.tables.sources.source import HEAD_ROWS, Part, Selection, Source
from slopewise.tables.typing.dialect import Dialect

_SHORT_ROWS = 5000
_DAY = np.timedelta64(1, "D")


def is_pandas(value: Any, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _is_pandas_array(values: Any) -> bool:
    """An index, or an array of pandas's own, such as a Categorical."""
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray))


def require_one_index(columns: Mapping[Any, Any]) -> None:
    """Rows are paired by position, which pandas users do not expect where indexes differ."""
    indexed = [
        (name, values.index)
        for name, values in columns.items()
        if is_pandas(values, "Series") or is_pandas(values, "DataFrame")
    ]
    for (one, ours), (other, theirs) in pairwise(indexed):
        if len(ours) == len(theirs) and not ours.equals(theirs):
            raise DataError(
                f"{one} and {other} have different indexes, so their rows may not match. Align "
                "them first with .reindex(), or use .to_numpy() to pair them by position."
            )


def cells_of(values: Any) -> Cells:
    """Any one column as float64, or as a Polars series of text, categories or moments."""
    if isinstance(values, pl.Series):
        return _from_polars(values)
    if isinstance(values, np.ma.MaskedArray):
        return _from_objects(values.tolist())
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiub":
            return values.astype(np.float64, copy=False)
        if values.dtype.kind == "c":
            raise DataError("Complex numbers cannot be fitted. Take the real part or the size.")
        if values.dtype.kind == "m":
            return np.asarray(values / _DAY)
        if values.dtype.kind == "M":
            require_polars()
            return pl.Series(values.astype("datetime64[us]"))
        return _from_objects(values.tolist())
    if is_pandas(values, "Series"):
        return _from_pandas(values)
    if _is_pandas_array(values):
        return _from_pandas(sys.modules["pandas"].Series(values))
    if hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__"):
        levels = dictionaries.levels_of([values]) if dictionaries.is_ordered(values) else None
        series = pl.Series(values)
        return _from_polars(series.cast(pl.String).cast(levels) if levels else series)
    return _from_objects(list(values))


def _from_polars(series: pl.Series) -> Cells:
    dtype = series.dtype
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return (series if dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()
    require_polars()
    if dtype == pl.Duration:
        return np.asarray(series.to_numpy() / _DAY)
    if dtype in (pl.Date, pl.Datetime):
        return series.dt.epoch("us").cast(pl.Datetime("us"))
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return series
    return _from_objects(series.to_list())


def _from_pandas(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return cells_of(series.to_numpy())
    if dtype.name == "category":
        require_polars()
        levels = pl.Series([_text(level) for level in dtype.categories], dtype=pl.String)
        codes = pl.Series(series.cat.codes.to_numpy()).cast(pl.UInt32, strict=False)
        return levels.cast(pl.Enum(levels.unique(maintain_order=True))).gather(codes)
    if dtype.kind in "fiub":
        return cells_of(series.to_numpy(dtype=np.float64, na_value=np.nan))
    if dtype.kind == "M" and getattr(dtype, "tz", None):
        return cells_of(series.dt.tz_convert(None).to_numpy())
    if dtype.name.startswith("period"):
        return cells_of(series.dt.start_time.to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return _from_polars(pl.Series(series.array.__arrow_array__()))
    if (texts := _strings(series.to_numpy(dtype=object).tolist())) is not None:
        return texts
    return _from_objects(series.to_numpy(dtype=object, na_value=None).tolist())


def from_arrow(table: Any) -> pl.DataFrame:
    frame = pl.DataFrame(table)
    for place in dictionaries.with_order(table.schema) if hasattr(table, "column") else ():
        levels = dictionaries.levels_of([table.column(place)])
        frame = frame.with_columns(pl.nth(place).cast(pl.String).cast(levels))
    return frame


def from_records(records: Iterable[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    columns: dict[Any, list[Any]] = {}
    for above, record in enumerate(records):
        columns |= {key: [None] * above for key in record if key not in columns}
        for key, values in columns.items():
            values.append(record.get(key))
    return columns


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return None
    return str(value).removesuffix(".0")


def _strings(values: list[Any]) -> pl.Series | None:
    """The values, if they are all sound text or None, and so need no look one by one."""
    if isinstance(next((value for value in values if value is not None), None), str):
        require_polars()
        with suppress(TypeError, ValueError):
            return pl.Series(values, dtype=pl.String)
    return None


def _from_objects(values: list[Any]) -> Cells:
    if (texts := _strings(values)) is not None:
        return texts
    kinds = set(map(type, values)) - {type(None)}
    if nulls := {kind for kind in kinds if kind.__name__ in ("NAType", "NaTType")}:
        return _from_objects([None if type(value) in nulls else value for value in values])
    if kinds and all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return _from_polars(pl.Series(values, dtype=pl.Duration))
    if not any(issubclass(kind, str | complex | np.datetime64) for kind in kinds):
        try:
            floats = np.array(values, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            pass  # Dates, or a mixture: the survey of the text will say which.
        else:
            if floats.ndim == 1:
                return floats
    require_polars()
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _unwrapped(values: Any) -> tuple[Any, str | None]:
    """The bare values of a column, and the unit that its type gives them."""
    is_series = isinstance(values, pl.Series) or is_pandas(values, "Series")
    if not is_series and hasattr(values, "magnitude"):
        return values.magnitude, f"{values.units:~P}"
    dtype = getattr(values, "dtype", None)
    if is_series and isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return values.to_numpy(), None
    is_duration = isinstance(dtype, pl.Duration) or getattr(dtype, "kind", "") == "m"
    return values, "days" if is_duration else None


class Indexed(dict[str, Any]):
    """Columns that came with a pandas index."""

    index: Any = None


class FrameSource(Source):
    def __init__(self, data: Any, options: ReadOptions) -> None:
        self._data = data
        self._keys = list(data if isinstance(data, Mapping) else data.columns)
        self._held: dict[str, Any] = {}
        self._converted: dict[str, Cells] = {}
        self.headers = Headers([str(key).strip() for key in self._keys])
        self.dialect = Dialect(options)
        self.units: dict[str, str] = {}
        self.estimated_rows = _common_length(data) if isinstance(data, Mapping) else len(data)

    def _column(self, header: str) -> Any:
        if header not in self._held:
            place = self.headers.place[header]
            if header != self.headers.written[place] and is_pandas(self._data, "DataFrame"):
                values = self._data.iloc[:, place]
            else:
                values = self._data[self._keys[place]]
            self._held[header], unit = _unwrapped(values)
            if unit:
                self.units[header] = unit
        return self._held[header]

    def _cells(self, header: str) -> Cells:
        """Most spare columns of a long table are never used, so each is converted when it is."""
        if header not in self._converted:
            self._converted[header] = cells_of(self._column(header))
        return self._converted[header]

    def _pick(self, header: str, places: Array | slice) -> Cells:
        if (places.stop if isinstance(places, slice) else len(places)) == self.estimated_rows:
            return self._cells(header)
        values = self._column(header)
        if isinstance(values, np.ndarray | pl.Series):
            return cells_of(values[places])
        # Slicing a series takes pandas as long as converting thousands of its cells.
        if is_pandas(values, "Series") and self.estimated_rows > _SHORT_ROWS:
            return cells_of(values.iloc[places])
        return self._cells(header)[places]

    def head(self, headers: Sequence[str]) -> Piece:
        rows = min(HEAD_ROWS, self.estimated_rows)
        return piece_of({header: self._pick(header, slice(rows)) for header in headers}, rows)

    def read(self, selection: Selection) -> Pieces:
        return LocalPieces([part() for part in self.parts(selection)])

    def parts(self, selection: Selection) -> Iterator[Part]:
        cells = LazyCells(selection.headers, self._cells)
        unsettled = [header for header in selection.needed if isinstance(cells[header], pl.Series)]
        spare = (header for header in selection.spare if header not in selection.needed)
        unsettled += [header for header in spare if not _is_plain(self._column(header))]
        receipt = Receipt(self.estimated_rows, unsettled=frozenset(unsettled))
        yield lambda: Piece(cells, receipt, pick=self._pick)

    @cached_property
    def _index(self) -> Any:
        """A pandas index, unless it only counts the rows."""
        index: Any = getattr(self._data, "index", None)
        if not is_pandas(index, "Index"):
            return None
        if is_pandas(index, "RangeIndex") and (index.start, index.step) == (0, 1):
            return None
        return None if index.equals(sys.modules["pandas"].RangeIndex(len(index))) else index

    def row_names(self, rows: Array) -> list[str] | None:
        if self._index is None:
            return None
        return [str(name).removesuffix(" 00:00:00") for name in self._index[rows - 1]]


def _is_plain(values: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, pl.DataType):
        return dtype.is_numeric()
    return getattr(dtype, "kind", "O") in "fiub"


def _common_length(columns: Mapping[Any, Any]) -> int:
    require_one_index(columns)
    lengths = {}
    for name, values in columns.items():
        is_column = hasattr(values, "__len__") and not isinstance(values, str | set | Mapping)
        if not is_column or getattr(values, "ndim", 1) != 1:
            raise DataError(f"{name} is not a column of values. Give a list or a 1-D array.")
        lengths[len(values)] = name
    if len(lengths) > 1:
        sizes = ", ".join(f"{name} has {size}" for size, name in lengths.items())
        raise DataError(f"The columns differ in length: {sizes}. Give each one value per row.")
    return next(iter(lengths), 0)
