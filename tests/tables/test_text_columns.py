"""A column of text reads the same, however long it is and whatever holds it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from slopewise.tables.cells import factorised
from slopewise.tables.execution.pieces import piece_of
from slopewise.tables.loading import typed_cells
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.frames import cells_of
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.identifiers import identifiers

DIALECT = Dialect(ReadOptions())


@pytest.mark.parametrize("repeats", [1, 2000])
@pytest.mark.parametrize("dtype", [pl.String, pl.Enum(["b", " a ", "e\u0301"])])
def test_cells_are_tidied_in_short_and_long_columns(repeats, dtype):
    names, places = factorised(pl.Series([" a ", None, "b", "e\u0301"] * repeats, dtype=dtype))
    assert [names[place] for place in places] == ["a", None, "b", "\u00e9"] * repeats


@pytest.mark.parametrize(
    ("other", "text"),
    [(np.nan, None), (pd.NA, None), (pd.NaT, None), (2.0, "2"), ("\ud800", "?")],
)
def test_an_odd_object_among_text(other, text):
    assert cells_of(pd.Series(["a", other, "b"], dtype=object)).to_list() == ["a", text, "b"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["site1", "site2", "site3"], "category"),
        (["Q1 2020", "Q2 2020", "Q3 2020"], "time"),
        (["Jan 2020", "Feb 2020", "Mar 2020"], "time"),
        (["USD 5", "USD 6.5", "USD 8"], "number"),
    ],
)
def test_cells_that_start_with_a_letter(cells, kind):
    column, _ = typed_cells(piece_of({"x": pl.Series(cells)}, 3), "x", DIALECT)
    assert column.kind == kind


def test_a_category_names_the_same_groups_as_its_text():
    texts = pl.Series(["7", "north", None, "7", "north", "07"])
    levels = texts.cast(pl.Enum(["north", "07", "7"]))
    np.testing.assert_array_equal(
        identifiers(levels, "g", DIALECT), identifiers(texts, "g", DIALECT)
    )
