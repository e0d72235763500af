import numpy as np
import pandas as pd
import polars as pl
import pytest

import slopewise
from slopewise.errors import SlopewiseError

X = np.arange(1.0, 11)
WIDE = {"x": X} | {
    f"rep {n} (mV)": 2 * X + np.random.default_rng(n).normal(0, 0.1, 10) for n in (1, 2, 3)
}


def sheet(tmp_path, row=None, cell=None):
    frame = pd.DataFrame(WIDE).round(3).astype(object)
    if row:
        frame.iloc[row - 1, 2] = cell
    frame.to_csv(path := tmp_path / "wide.csv", index=False)
    return str(path)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
@pytest.mark.parametrize("stack", ["y=rep*", "y=rep 1, rep 2,rep 3", {"y": list(WIDE)[1:]}])
def test_a_stacked_fit_is_that_of_the_melted_table(kind, stack):
    long = pd.DataFrame(WIDE).melt("x")
    slope = slopewise.fit("y ~ x", kind(WIDE), stack=stack).coefficients[1]
    assert slope.estimate == pytest.approx(np.polyfit(long.x, long.value, 1)[0])
    assert "mV" in slope.unit


def test_the_column_is_a_category_in_the_order_given():
    fit = slopewise.fit("y ~ column", WIDE, stack="y=rep 3,rep 1")
    assert fit.coefficients[0].estimate == pytest.approx(WIDE["rep 3 (mV)"].mean())


def test_an_empty_replicate_is_dropped_and_placed(tmp_path):
    fit = slopewise.fit("y ~ x", sheet(tmp_path, 4, None), stack="y=rep*")
    assert fit.model.totals.dropped.reasons == {"missing y": 1}
    assert "rep 2 in row 4" in " ".join(fit.notes)


def test_a_stray_cell_is_named_and_left_out_as_the_sheet_has_it(tmp_path):
    path = sheet(tmp_path, 4, 30)
    fit = slopewise.fit("y ~ x", path, stack="y=rep*")
    assert "sheet row 4, rep 2" in fit.findings[0].sentence
    assert '--stack "y=rep*" --without "4:rep 2"' in fit.remedy.command
    for without, rows in {"4:rep 2": (11,), "4:*, 1": (1, 10, 11, 12)}.items():
        again = slopewise.fit("y ~ x", path, stack="y=rep*", without=without)
        assert again.model.totals.dropped.rows == rows


def test_a_bad_cell_is_placed(tmp_path):
    with pytest.raises(SlopewiseError, match="sheet row 4, rep 2"):
        slopewise.fit("log(y) ~ x", sheet(tmp_path, 4, -1), stack="y=rep*")


@pytest.mark.parametrize(
    ("stack", "said"),
    [("y=*)", "one unit"), ("y=z*", "No column"), ("y", "NAME="), ("x=rep*", "already")],
)
def test_refusals(stack, said):
    with pytest.raises(SlopewiseError, match=said):
        slopewise.fit("y ~ x", WIDE | {"other (V)": X}, stack=stack)
