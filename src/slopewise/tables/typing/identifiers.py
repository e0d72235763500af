"""Cells that name groups, as numbers: cheap for millions of levels, and no name is kept."""

import hashlib

import numpy as np
import polars as pl

from slopewise import limits
from slopewise.arrays import GOLDEN_BITS, Array
from slopewise.errors import DataError, LimitError
from slopewise.tables.cells import Cells, as_text, contains, factorised, tidied
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.survey import SPARE_VALUES

# From here on a float no longer tells neighbouring whole numbers apart.
LARGEST_EXACT = 2.0**53
# With these leading bits, a digest reads as a finite float far above any exact number.
_DIGEST_BITS = np.uint64(5 << 60)
_SLOTS_AN_ID = 16


def refuse_inexact(largest: float, name: str) -> None:
    if largest >= LARGEST_EXACT:
        raise DataError(f"{name} holds numbers too long to tell apart. Give them as text.")


def identifiers(cells: Cells, name: str, dialect: Dialect) -> Array:
    """A plainly written number stands for itself, and text for its digest. NaN where missing."""
    if isinstance(cells, np.ndarray):
        refuse_inexact(np.fmax.reduce(np.abs(cells), initial=0), name)
        missing = dialect.options.missing_values
        return np.where(np.isin(cells, missing), np.nan, cells) if missing else cells
    if isinstance(cells.dtype, pl.Enum) and len(cells.dtype.categories) < len(cells):
        levels, places = factorised(cells)
        return identifiers(pl.Series(levels, dtype=pl.String), name, dialect).take(places)
    texts = as_text(cells)
    # The commonest ids, plain whole numbers, need no table of their spellings.
    whole = texts.cast(pl.Int64, strict=False)
    if whole.cast(pl.String).equals(texts) and whole.is_between(-(2**53) + 1, 2**53 - 1).all():
        return identifiers(whole.cast(pl.Float64).to_numpy(), name, dialect)
    distinct = texts.unique().drop_nulls()
    tidy = tidied(distinct)
    numerals = tidy.str.replace(",", ".", literal=True) if dialect.decimal == "," else tidy
    ids = numerals.cast(pl.Float64, strict=False).to_numpy().copy()
    # Codes such as 250.1 and 250.10, or 1E3 and 1000, differ though their numbers do not.
    plain = (as_text(ids) == numerals.str.strip_suffix(".0")).fill_null(False).to_numpy()
    words = np.flatnonzero(~(plain & (np.abs(ids) < LARGEST_EXACT)))
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in tidy[words])
    ids[words] = (np.frombuffer(b"".join(digests), "<u8") >> np.uint64(4) | _DIGEST_BITS).view(
        float
    )
    ids[tidy.is_in([*dialect.options.missing_levels(typed=dialect.typed)]).to_numpy()] = np.nan
    return texts.replace_strict(distinct, ids, default=None, return_dtype=pl.Float64).to_numpy()


def is_free_text(cells: Cells) -> bool:
    """Too varied for a category, and with too few digits for numbers or dates."""
    if not isinstance(cells, pl.Series) or cells.dtype != pl.String:
        return False
    if cells.n_unique() <= (most := limits.LEVELS + SPARE_VALUES):
        return False
    distinct = tidied(cells.unique()).unique()
    return len(distinct) > most and all(
        4 * contains(texts, r"\d").sum() < texts.count() for texts in (cells, distinct)
    )


def distinct_ids(parts: list[Array], name: str) -> Array:
    ordered = np.sort(np.concatenate(parts))
    ids: Array = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(ids) > limits.ABSORBED_LEVELS:
        raise LimitError(
            f"{name} has more than {limits.ABSORBED_LEVELS:,} different values, which is the "
            "limit for groups. Use a coarser column."
        )
    return ids


def merge_ids(name: str, left: list[Array], right: list[Array]) -> list[Array]:
    """Sorted again only once the list has doubled, so that the work stays linear."""
    parts = left + right
    return [distinct_ids(parts, name)] if sum(map(len, parts[1:])) > len(parts[0]) else parts


def _likely_codes(values: Array, ids: Array) -> Array:
    """Right for most values with no search: a few ids are hashed, and many usually count up."""
    bits = (_SLOTS_AN_ID * len(ids)).bit_length()
    if ids[-1] - ids[0] < len(ids) or 2**bits > len(values):
        return np.asarray(np.fmin(np.fmax(values - ids[0], 0), len(ids) - 1), np.int32)
    own, wanted = ((x.view(np.uint64) * GOLDEN_BITS >> np.uint64(64 - bits)) for x in (ids, values))
    slots = np.zeros(2**bits, np.int32)
    slots[own] = np.arange(len(ids))
    return slots[wanted.view(np.int64)]


def group_codes(values: Array, ids: Array) -> Array:
    if not len(ids):
        return np.where(np.isnan(values), -1, 0).astype(np.int32)
    codes = _likely_codes(values, ids)
    if len(others := np.flatnonzero(ids[codes] != values)):
        others = others[values[others].argsort()]  # Sorted keys are found many times as fast.
        places = ids.searchsorted(values[others]).clip(max=len(ids) - 1)
        codes[others] = np.where(ids[places] == values[others], places, len(ids))
        codes[np.isnan(values)] = -1
    return codes
