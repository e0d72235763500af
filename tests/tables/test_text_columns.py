"""A column of text reads the same, however long it is and whatever holds it."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

from slopewise.tables.cells import contains, factorised, tidied
from slopewise.tables.execution.pieces import piece_of
from slopewise.tables.loading import typed_cells
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.frames import cells_of
from slopewise.tables.sources.summary_proof import LABEL
from slopewise.tables.typing.clocks import CLOCK
from slopewise.tables.typing.dates import DATE_LIKE
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.identifiers import group_codes, identifiers, is_free_text
from slopewise.tables.typing.numerals import GRAMMARS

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


@pytest.mark.parametrize("pattern", [LABEL, DATE_LIKE, CLOCK, *GRAMMARS.values()])
@pytest.mark.parametrize("odd", ["", "12\n", "\x1cTotal", "mın"])
def test_a_few_texts_match_as_they_do_in_polars(pattern, odd):
    texts = pl.Series([" Sum: ", "1,200.5", None, "Mar 2020", "3:15 pm", "-Inf", "north", odd])
    assert contains(texts, pattern).to_list() == texts.str.contains(pattern).to_list()


@pytest.mark.parametrize("repeats", [1, 2000])
def test_short_and_long_columns_lose_the_same_spaces(repeats):
    cells = [f"{space}e\u0301{space}" for space in map(chr, range(0x3001)) if space.isspace()]
    texts = pl.Series(cells * repeats)
    assert tidied(texts).equals(texts.str.strip_chars().str.normalize("NFC"))


@pytest.mark.parametrize("rows", [50, 20_000])
@pytest.mark.parametrize("step", [1, 7.5])
def test_group_codes_are_places_among_the_ids(rows, step):
    ids, places = np.arange(300) * step, np.random.default_rng(0).integers(300, size=rows)
    values = np.append(ids[places], [-0.0, 0.25, np.nan])
    assert group_codes(values, ids).tolist() == [*places, 0, len(ids), -1]


def test_only_many_different_words_are_free_text():
    words = ["".join(letters) for letters in product("abcdefghijk", repeat=3)]
    assert is_free_text(pl.Series(words))
    assert not is_free_text(pl.Series(words[:900] + [f"{word} " for word in words[:900]]))
    assert not is_free_text(pl.Series([f"{number} kg" for number in range(2000)]))
