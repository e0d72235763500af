"""One column's cells before they are typed: floats, or a series of anything else."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from slopewise.arrays import Array

Cells = Array | pl.Series
# Python goes through this many cells in the time that Polars takes to plan a few queries.
_FEW_CELLS, _FEW_TEXTS, _FEW_LETTERS = 3000, 200, 3000
# Unicode's white space, which is what Polars strips. Python would strip four controls too.
_SPACES = (
    "".join(map(chr, range(0x2000, 0x200B)))
    + "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
)


class LazyCells(Mapping[str, Cells]):
    """Columns that are fetched only when they are asked for."""

    def __init__(self, headers: Collection[str], fetch: Callable[[str], Cells]) -> None:
        self._headers, self._fetch = headers, fetch

    def __getitem__(self, header: str) -> Cells:
        return self._fetch(header)

    def __iter__(self) -> Iterator[str]:
        return iter(self._headers)

    def __len__(self) -> int:
        return len(self._headers)


def as_text(cells: Cells) -> pl.Series:
    """Any column as text, with whole numbers and plain dates written as such."""
    if isinstance(cells, np.ndarray):
        return pl.Series(cells, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Datetime:
        return cells.cast(pl.String).str.strip_suffix(".000000").str.strip_suffix(" 00:00:00")
    return cells.cast(pl.String)


def tidied(texts: pl.Series) -> pl.Series:
    if len(texts) <= _FEW_CELLS // 4:
        listed = texts.to_list()
        return texts if (tidy := tidied_list(listed)) == listed else pl.Series(tidy)
    texts = texts.str.strip_chars()
    return texts.str.normalize("NFC") if contains(texts, r"[^\x00-\x7f]").any() else texts


def tidied_list(texts: Iterable[str | None]) -> list[str | None]:
    return [text and unicodedata.normalize("NFC", text.strip(_SPACES)) for text in texts]


def contains(texts: pl.Series, pattern: str) -> pl.Series:
    """As `str.contains`. On printable ASCII, a pattern means the same to Python as to Polars."""
    if len(texts) <= _FEW_CELLS and texts.n_unique() <= _FEW_TEXTS:
        distinct = set(listed := texts.to_list()) - {None}
        if sum(map(len, distinct)) <= _FEW_LETTERS and _is_plain("".join(distinct)):
            search = re.compile(pattern).search
            found = {text: bool(search(text)) for text in distinct}
            return pl.Series(list(map(found.get, listed)), dtype=pl.Boolean)
    return texts.str.contains(pattern)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def factorised(cells: Cells) -> tuple[list[str | None], Array]:
    """The different cells as tidy text, and the place of each cell among them."""
    if isinstance(cells, np.ndarray):
        distinct, places = np.unique(cells, return_inverse=True)
        return as_text(distinct).to_list(), places
    if len(cells) <= _FEW_CELLS:
        texts = as_text(cells).to_list()
        place_of = {text: place for place, text in enumerate(set(texts))}
        places = np.fromiter(map(place_of.__getitem__, texts), np.intp, len(texts))
        return tidied_list(place_of), places
    if not isinstance(cells.dtype, pl.Enum):
        cells = as_text(cells)
        cells = cells.cast(pl.Enum(cells.unique().drop_nulls()))
    assert isinstance(cells.dtype, pl.Enum)
    places = cells.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return [*tidied_list(cells.dtype.categories.to_list()), None], places


def joined(parts: Sequence[Cells]) -> Cells:
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if len(parts) == 1 or len(arrays) == len(parts):
        return parts[0] if len(parts) == 1 else np.concatenate(arrays)
    series = [part for part in parts if isinstance(part, pl.Series)]
    if not arrays and len({part.dtype for part in series}) == 1:
        return pl.concat(series)
    return pl.concat([as_text(part) for part in parts])
