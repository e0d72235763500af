"""Cells are read as what they say, or the reader asks."""

import random
import time
from contextlib import suppress

import numpy as np
import openpyxl
import polars as pl
import pytest
from helpers import estimates

import slopewise
from slopewise.tables.typing import numerals
from slopewise.tables.typing.declared import declared_codes

Y = [3.0, 4, 7, 8, 11, 12]
YMD = [20190401, 20190402, 20190501, 20190503, 20190601, 20190602]


def written(tmp_path, lines, name="t.csv"):
    (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return tmp_path / name


def column(tmp_path, cells, header="x", name="t.csv"):
    rows = (f"{cell}\t{y:.0f}" for cell, y in zip(cells.split("|"), Y, strict=True))
    return written(tmp_path, [f"{header}\ty", *rows], name)


def line_through(x, y=Y):
    return pytest.approx(np.polyfit(x, y, 1)[::-1])


@pytest.mark.parametrize(
    ("header", "cells", "options", "values"),
    [
        ("x", "10¹|10²|10³|1|10⁻¹|10⁴", {}, [10, 100, 1000, 1, 0.1, 1e4]),
        ("x", "2×10³|1.5 x 10^2|3·10⁻²|10^3|7|9", {}, [2000, 150, 0.03, 1000, 7, 9]),
        ("x (kg)", "500 g|900 g|2000 g|2500 g|3000 g|9 g", {}, [0.5, 0.9, 2, 2.5, 3, 0.009]),
        ("x (kg)", "1 kg|2 kg|3|4 kg|5 kg|7 kg", {}, [1, 2, 3, 4, 5, 7]),
        ("x (USD millions)", "$1|$2|$3|4|$5|$7", {}, [1, 2, 3, 4, 5, 7]),
        ("x", "0|2 mg|3 mg|4 mg|5 mg|7 mg", {}, [0, 2, 3, 4, 5, 7]),
        ("x", "650|800|940|1.100|1.270|2.000", {"decimal": ","}, [650, 800, 940, 1100, 1270, 2e3]),
        ("x", "1.125|2.250|3.375|4.500|5.625|7.000", {}, [1.125, 2.25, 3.375, 4.5, 5.625, 7]),
        ("x", "1|1.125|2|2.375|3|4", {}, [1, 1.125, 2, 2.375, 3, 4]),
        ("x", "1.00-|2.50-|3.00|4.00|1,005.00-|7", {}, [-1, -2.5, 3, 4, -1005, 7]),
        ("x", "1.0D+02|2.5d-01|-3.0D0|4|5|7", {}, [100, 0.25, -3, 4, 5, 7]),
        ("x", "$ -| $ 2.00 | $ -   |$ 4.00|$ 5.00|$ 7.00", {}, [0, 2, 0, 4, 5, 7]),
        ("x", "20190401|20190402|20190501|20190503|20190601|20190602", {}, YMD),
        ("x", "01|02|03|3|05|07", {}, [1, 2, 3, 3, 5, 7]),
    ],
)
def test_numbers_are_read_as_written(tmp_path, header, cells, options, values):
    fit = slopewise.fit("y ~ x", column(tmp_path, cells, header), **options)
    assert estimates(fit) == line_through(values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1.2 million|2 million|850000|3 million|4 million|5 million", "million"),
        ("2.2 k|470|4.7 k|10 k|22 k|47 k", '"k" in some cells'),
        ("2.2 k|470|330|220|100|47", "2.2 k"),
        ("650|800|940|1.100|1.270|1.425", "--decimal"),
        ("€ 65|€ 80|€ 94|€ 1.100|€ 1.270|€ 1.420", "--decimal"),
        ("850000|900000|4M|5M|7M|8M", '"4M" in row 3.*plain number'),
        ("FY2001|FY2002|FY2004|FY2005|FY2005|FY2008", '"FY2001" in row 1'),
        ("38|40¹|41|45|47|50", "40¹"),
        ("8|10²|11|15|17|20", "footnote"),
        ("8|1$2|11|15|17|20", "1\\$2"),
    ],
)
def test_doubtful_numbers_are_asked_about(tmp_path, cells, message):
    with pytest.raises(slopewise.DataError, match=message):
        slopewise.fit("y ~ x", column(tmp_path, cells))


@pytest.mark.parametrize(
    "files",
    [
        (("x", "1|2|3|4|5|6"), ("x (kg)", "1|2|3|4|5|6"), ("x (g)", "10|20|30|40|50|60")),
        (("x (kg)", "1|2|3|4|5|6"), ("x (g)", "10|20|30|40|50|60")),
        (("x (kg)", "1|2|3|4|5|6"), ("x", "10 g|20 g|30 g|40 g|50 g|60 g")),
        (("x", "1 kg|2 kg|3 kg|4 kg|5 kg|6 kg"), ("x (g)", "10|20|30|40|50|60")),
        (("x (kg)", "1 kg|2 kg|3 kg|4 kg|5 kg|6 kg"), ("x", "10 g|20 g|30 g|40 g|50 g|60 g")),
    ],
)
def test_files_in_different_units_are_not_pooled(tmp_path, files):
    paths = [column(tmp_path, c, h, f"{n}.csv") for n, (h, c) in enumerate(files)]
    with pytest.raises(slopewise.DataError, match=r"\bk?g\b"):
        slopewise.fit("y ~ x", paths)


def test_thousands_marks_that_first_appear_late_are_asked_about(tmp_path):
    rents = np.linspace(300, 1200, 20_000).astype(int)
    rents[-4000:] = 500
    path = written(
        tmp_path, ["x\ty", *(f"{n}\t{r:,}".replace(",", ".") for n, r in enumerate(rents))]
    )
    with pytest.raises(slopewise.DataError, match="--decimal"):
        slopewise.fit("y ~ x", path, checks=False)
    fit = slopewise.fit("y ~ x", path, checks=False, decimal=",")
    assert estimates(fit) == line_through(np.arange(len(rents)), rents)


def sheet(tmp_path, cells):
    book = openpyxl.Workbook()
    for row in [("x", "y"), *zip(cells, Y, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_real_numbers_in_a_sheet_are_never_reinterpreted(tmp_path):
    path = sheet(tmp_path, [1.125, "2,5", 3.375, 4.5, "1.005,5", 7])
    assert estimates(slopewise.fit("y ~ x", path)) == line_through(
        [1.125, 2.5, 3.375, 4.5, 1005.5, 7]
    )
    path = sheet(tmp_path, [1.125, "2,125", 3.5, 4, 5, 7])
    with pytest.raises(slopewise.DataError, match="--decimal"):
        slopewise.fit("y ~ x", path)
    for mark, value in ((",", 2.125), (".", 2125)):
        fit = slopewise.fit("y ~ x", path, decimal=mark)
        assert estimates(fit) == line_through([1.125, value, 3.5, 4, 5, 7])


def test_a_fitted_decimal_comma_does_not_reinterpret_a_sheets_numbers(tmp_path):
    fit = slopewise.fit("y ~ x", column(tmp_path, "1,5|2,5|3,5|4,5|5,5|7,5"))
    path = sheet(tmp_path, [1.5, "2,125", 3.5, 4, 5, 7])
    with pytest.raises(slopewise.DataError, match="--decimal"):
        fit.predict(path)
    values = [1.5, 2.125, 3.5, 4, 5, 7]
    assert fit.predict(path, decimal=",").estimates == pytest.approx(
        fit.predict({"x": values}).estimates
    )


CODES = [
    ["1.1", "1.10", "1.2", "1.20", "2.1", "2.10"],
    ["7", "007", "07", "1", "01", "001"],
    [f"1234567890123456789{last}" for last in range(6)],
]


def coded_table(tmp_path, codes):
    rng = np.random.default_rng(1)
    group, x = rng.permutation(np.arange(90) % 6), rng.normal(size=90).round(2)
    y = (x + np.array([0, 9, -7, 4, -3, 12])[group] + rng.normal(size=90)).round(2)
    rows = (f"{codes[g]},{a},{b}" for g, a, b in zip(group, x, y, strict=True))
    return written(tmp_path, ["id,x,y", *rows])


@pytest.mark.parametrize("codes", CODES)
def test_levels_are_their_text(tmp_path, codes):
    def slopes(path):
        fits = [slopewise.fit(formula, path) for formula in ("y ~ x + C(id)", "y ~ x | id")]
        fits.append(slopewise.fit("y ~ x", path, cluster="id"))
        terms = [next(c for c in fit.coefficients if c.term == "x") for fit in fits]
        return [value for term in terms for value in (term.estimate, term.std_error)]

    lettered = slopes(coded_table(tmp_path, "abcdef"))
    path = coded_table(tmp_path, codes)
    assert slopes(path) == pytest.approx(lettered)
    assert set(slopewise.fit("y ~ x", path, by="id").groups) == set(codes)


@pytest.mark.parametrize("codes", CODES)
def test_an_unused_column_of_codes_is_judged_as_one_of_names(tmp_path, codes):
    fits = [slopewise.fit("y ~ x", coded_table(tmp_path, names)) for names in ("abcdef", codes)]
    lettered, coded = ([(f.kind, f.sentence) for f in fit.findings] for fit in fits)
    assert coded == lettered != []


def test_long_ids_in_a_frame_are_not_merged():
    data = pl.DataFrame({"id": [2**60 + n % 3 for n in range(6)], "y": Y})
    with suppress(slopewise.DataError):
        assert len(slopewise.fit("y ~ C(id)", data).coefficients) == 3


@pytest.mark.parametrize("spelling", ["***", "*****", "---", "-----", ":", "Undetermined"])
def test_marks_for_no_value_among_numbers(tmp_path, spelling):
    fit = slopewise.fit("y ~ x", column(tmp_path, f"1|2|{spelling}|4|6|7"))
    assert estimates(fit) == line_through([1, 2, 4, 6, 7], np.delete(Y, 2))


def test_stars_alone_are_levels(tmp_path):
    assert len(slopewise.fit("y ~ x", column(tmp_path, "*|*|**|**|***|***")).coefficients) == 3


@pytest.mark.parametrize(("cell", "stated"), [("-200.0", "-200"), ("-9,9", "-9,9"), ("<1", "<1")])
def test_a_stated_spelling_adds_to_the_usual_ones(tmp_path, cell, stated):
    fit = slopewise.fit("y ~ x", column(tmp_path, f"1|NA|{cell}|4|6|7"), missing=stated)
    assert estimates(fit) == line_through([1, 4, 6, 7], np.delete(Y, [1, 2]))


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ("Missing data are indicated by -99.99 or -999.", ["-99.99", "-999"]),
        ("# missing value: 9999", ["9999"]),
        ("# -999.9 = no data", ["-999.9"]),
        ("NODATA_value -9999", ["-9999"]),
        ("Missing values are tagged with -200 value.", ["-200"]),
        ("A value of -99 indicates missing data", ["-99"]),
        ("Missing months are denoted by '-99.99'", ["-99.99"]),
        ("Missing persons by county, 1999-2010", []),
        ("Missing: 99 of 500 replies", []),
        ("Missing values are 99% imputed", []),
        ("99 missing children", []),
        ("Stored at -80. Missing values are blank", []),
        ("Missing values: 12", []),
    ],
)
def test_codes_that_a_title_declares(line, codes):
    assert declared_codes([line]) == codes


def test_a_declared_code_is_honoured_unless_turned_off(tmp_path):
    rows = (f"{x},{y}" for x, y in zip([1, 2, -99.99, 4, 6, 7], Y, strict=True))
    path = written(tmp_path, ["# Missing values are coded as -99.99", "x,y", *rows])
    assert estimates(slopewise.fit("y ~ x", path)) == line_through([1, 2, 4, 6, 7], np.delete(Y, 2))
    fit = slopewise.fit("y ~ x", path, missing="")
    assert estimates(fit) == line_through([1, 2, -99.99, 4, 6, 7])


@pytest.mark.parametrize("name", ["Mkt-RF", "C(ppm)", "log(dose)", "a/b"])
def test_a_whole_name_in_a_formula_is_its_column(name):
    x = [1.0, 2, 4, 5, 6, 9]
    data = {"Mkt": [2, 1, 5, 3, 8, 1], "RF": [1, 0, 0, 1, 1, 0], name: x, "y": Y}
    for spelt in (f"`{name}`", name)[: 1 if "/" in name else 2]:
        fit = slopewise.fit(f"y ~ {spelt}", data)
        assert estimates(fit) == line_through(x)
        assert fit.predict({name: [3]})[0].estimate == pytest.approx(np.dot(estimates(fit), [1, 3]))


def test_a_function_of_a_column_keeps_its_meaning():
    x = np.array([1.0, 2, 4, 5, 6, 9])
    fit = slopewise.fit("y ~ log(x)", {"x": x, "log(x)": np.log10(x), "y": Y})
    assert estimates(fit) == line_through(np.log(x))


PIECES = [
    *"0123456789" * 3,
    *"..,,--+eE ()%$€'’−³¹⁻^×*:/½٣１",
    " k",
    " g",
    "10",
    "inf",
    "NA",
    "USD",
]


def fuzz(seed, tmp_path):
    rng = random.Random(seed)
    shape = "".join(rng.choices([*PIECES, *["{0}"] * 20], k=rng.randint(1, 5)))
    cells = [shape.format(rng.randint(0, 2000)) if rng.random() < 0.8 else "7" for _ in Y]
    for mark in ".,":
        together = numerals.parse_numbers(pl.Series(cells), mark)
        for cell, value in zip(cells, together, strict=True):
            if cell == cell.strip() and (alone := numerals.values_by_mark(cell).get(mark)):
                assert value == alone, cell
    path = column(tmp_path, "|".join(cells), rng.choice(["x", "x (kg)", "x (%)"]))
    with suppress(slopewise.SlopewiseError):
        slopewise.fit(rng.choice(["y ~ x", "y ~ C(x)"]), path, checks=False).predict(path)


def test_any_cells_give_a_fit_or_a_message(tmp_path):
    for seed in range(100):
        fuzz(seed, tmp_path)


@pytest.mark.parametrize("piece", ["1", "1,", "1 ", "111.", "³", "$", "10^", "(", "-99 or "])
def test_a_long_cell_costs_no_more_than_its_length(piece):
    cell, start = piece * 100_000 + "?", time.process_time()
    assert not numerals.values_by_mark(cell)
    assert numerals.parse_numbers(pl.Series([cell]), ".").to_list() == [None]
    assert not declared_codes([cell + "missing"])
    assert time.process_time() - start < 3


def test_another_columns_decimal_point_does_not_settle_thousands(tmp_path):
    cells = ["870", "940", "1.100", "1.250", "1.400", "2.000"]
    path = written(tmp_path, ["x,y", *(f"{x},{y:.1f}" for x, y in zip(cells, Y, strict=True))])
    with pytest.raises(slopewise.DataError, match=r'"1\.100" in row 3 could have a thousands'):
        slopewise.fit("y ~ x", path)
    fit = slopewise.fit("y ~ x", path, decimal=".")
    assert estimates(fit) == line_through([float(cell) for cell in cells])
