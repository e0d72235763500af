import datetime
import gzip
import random
import zipfile
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from helpers import assert_same, estimates, mixed_table

import slopewise
from slopewise import limits
from slopewise.tables.execution import spool
from slopewise.tables.sources import delimited

FORMULA = "price ~ area + day + town"
DAYS = [datetime.date(2025, 1, 20) + datetime.timedelta(11 * n) for n in range(12)]
TABLE = {
    "town": ["Köln", "Århus", "Gent, Oost"] * 4,
    "day": DAYS,
    "area": [41.5, 60.25, 38.0, 75.5, 90.0, None, 66.75, 48.0, 83.5, 57.0, 71.25, 95.5],
    "price": [1200.5, 1750, 1020, 2300, 2610.25, 1500, 2050, 1390, 2400, 1810, 2090, 2800],
}


def saved_by_a_person(seed):
    pick = random.Random(seed).choice
    separator = pick(",;\t|")
    decimal, group = pick([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'")])
    money, missing = (
        pick(["{}", "€{}", "{} €", "{} EUR"]),
        pick(["", "NA", "n/a", "-", "#N/A", "NULL"]),
    )
    dates = pick(
        [
            "%Y-%m-%d",
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%d %b %Y",
            "%B %d, %Y",
            "%Y-%m-%dT00:00:00Z",
        ]
    )

    def number(value):
        return missing if value is None else f"{value:_}".replace(".", decimal).replace("_", group)

    header = pick([["town", "day", "area", "price"], [" Town", "DAY ", "Area (m²)", "Price"]])
    rows = [
        [t, f"{d:{dates}}", number(a), money.format(number(p))]
        for t, d, a, p in zip(*TABLE.values(), strict=True)
    ]
    rows.insert(5, pick([[], [""] * 4, ["# checked by hand"]]))
    sums = [number(sum(filter(None, TABLE[name]))) for name in ("area", "price")]
    above = pick([[], [["Rents, spring survey"], []], [["# export"], ["Made", "2026-01-01"]]])
    units = pick([[], [["", "", "m²", "€"]]])
    below = pick(
        [[], [["Total", "", *sums]], [["Total", "", *sums], [], ["Source: the town halls"]]]
    )
    always = pick([False, True])
    lines = (
        separator.join(
            f'"{cell}"' if separator in cell or (always and len(row) > 1) else cell for cell in row
        )
        for row in (*above, header, *units, *rows, *below)
    )
    end = pick(["\n", "\r\n", "\r"])
    content = (end.join(lines) + pick(["", end, end * 3])).encode(
        pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )
    return pick([bytes, bytes, gzip.compress])(content)


@pytest.mark.parametrize("seed", range(200))
def test_one_table_in_many_forms_gives_one_result(seed, write):
    fit, clean = (
        slopewise.fit(FORMULA, write(saved_by_a_person(seed))),
        slopewise.fit(FORMULA, TABLE),
    )
    assert [c.term for c in fit.coefficients] == [c.term for c in clean.coefficients]
    assert estimates(fit) == pytest.approx(estimates(clean), rel=1e-12)
    assert fit.to_dict()["rows"] == clean.to_dict()["rows"]


@pytest.mark.parametrize(
    "save",
    [
        pl.DataFrame.write_parquet,
        pl.DataFrame.write_ipc,
        pl.DataFrame.write_ipc_stream,
        pl.DataFrame.write_ndjson,
        pl.DataFrame.write_json,
        pl.DataFrame.write_excel,
        lambda frame, path: frame.to_pandas().to_excel(path, engine="odf", index=False),
    ],
)
def test_other_formats(save, tmp_path):
    with open(path := tmp_path / "d[1].data", "wb") as stream:
        save(pl.DataFrame(TABLE), stream)
    assert estimates(slopewise.fit(FORMULA, path)) == pytest.approx(
        estimates(slopewise.fit(FORMULA, TABLE))
    )


def test_the_sheet_is_found_or_chosen(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        for name, slope in (("First", 1 / 3), ("Second", 5)):
            sheet = book.add_worksheet(name)
            for place, row in enumerate(
                [["A title"], [], ["x", "y"], *([x, slope * x] for x in (1, 2, 4, 9))]
            ):
                sheet.write_row(place, 1, row)
    assert estimates(slopewise.fit("y ~ x", path))[1] == pytest.approx(1 / 3, rel=1e-14)
    assert estimates(slopewise.fit("y ~ x", path, sheet="second"))[1] == pytest.approx(5)
    with pytest.raises(slopewise.DataError, match='"About", "First" and "Second"'):
        slopewise.fit("y ~ x", path, sheet="Third")


def test_several_files_are_one_table(write):
    files = [write("x,y\n1,2\n2,3\n", "a.csv"), write("Y;X\n5;3\n;9\n6,0;4\n", "b.csv")]
    fit = slopewise.fit("y ~ x", files)
    assert estimates(fit) == pytest.approx([0.5, 1.4])
    assert fit.to_dict()["rows"]["dropped_rows"] == [4]
    with pytest.raises(slopewise.DataError, match="one unit"):
        slopewise.fit(
            "y ~ x", [write("x (m),y\n1,2\n", "a.csv"), write("x (km),y\n1,2\n", "b.csv")]
        )


@pytest.mark.parametrize(
    ("content", "message", "option", "slope"),
    [
        ('x,y\n1,"1,200"\n2,"2,200"\n', r'"1,200" in row 1.*--decimal', {"decimal": "."}, 1000),
        ("x;y\n1;1.200\n2;2.200\n", r'"1.200" in row 1.*--decimal', {"decimal": "."}, 1),
        ("x,y\n01/03/2026,1\n02/03/2026,3\n", "row 1.*--dates", {"dates": "day-first"}, 2),
        (
            "x,y\n<LOD,1\n<LOD,1\n<LOD,2\n1,3\n2,4\n",
            r'"<LOD" in row 1.*--missing',
            {"missing": "<LOD"},
            1,
        ),
        ("n,x,y\na,1,1\nb,2,2\nc,5,5\nTotal,9,9\n", "Row 4.*--totals", {"totals": "keep"}, 1),
        ("x,y\n1,2\n2,4\n3,6\n6,12\n", "Row 4.*--totals", {"totals": "keep"}, 2),
        ("x,x,y\n1,2,3\n2,1,5\n", "columns 1 and 2", None, None),
        ("x,y\n1,2\n2,3,5\n3,4\n", r"Row 2 \(line 3 .*3 cells", None, None),
        ("x,y,z\n1,2,3\n2,3\n3,4,5\n", r"Row 2 \(line 3 .*2 cells", None, None),
        ('x,y\n1,2\n"2,3\n3,4\n', "quote", None, None),
        ("x,y\n1,5%\n2,0.07\n", "percent sign", None, None),
        ("x,y\n1,$5\n2,€7\n", "one unit", None, None),
        ("x,y\n1 mm,2\n2 cm,3\n", "mixes cm and mm", None, None),
        ("x,y\nBern,1\nbern,2\nGent,3\n", r'"Bern" and "bern".*C\(x\)', None, None),
        ("x,y\n", "no rows", None, None),
        ("", "empty", None, None),
    ],
)
def test_an_ambiguous_file_stops_and_an_option_settles_it(content, message, option, slope, write):
    with pytest.raises(slopewise.DataError, match=message):
        slopewise.fit("y ~ x", write(content))
    if option:
        assert estimates(slopewise.fit("y ~ x", write(content), **option))[1] == pytest.approx(
            slope
        )


def test_what_was_skipped_is_said(write):
    content = "Title\nx,y\n1,10%\n2,NA\n\n3,35%\n4,?\n5,45%\nTotal,90%\n"
    notes = " ".join((fit := slopewise.fit("y ~ x", write(content))).notes)
    for said in ("1 line above", "1 blank row", '"Total"', '"?" (1)', '"NA" (1)', "% in the cells"):
        assert said in notes
    assert fit.coefficients[0].unit == "%"


def test_a_unit_beside_each_number_is_the_unit(write):
    fit = slopewise.fit("y ~ x", write("x,y\n1 mm,2kg\n2 mm,3kg\nn/a,1kg\n3 mm,5kg\n4 mm,6kg\n"))
    assert (fit.coefficients[1].estimate, fit.coefficients[1].unit) == (1.4, "kg per mm")


def test_rows_that_only_look_like_totals_or_comments_are_data(write):
    content = "name,x,y\n#1,1,2\nAverage,2,3\nTotal,7,4\nTotal Recall,4,6\nAverage,5,9\n"
    assert slopewise.fit("y ~ x", write(content)).to_dict()["rows"]["used"] == 5


def test_a_closing_mean_is_skipped_but_a_row_called_max_is_not(write):
    rows = "name,x,y\nAda,1,2\nBo,2,3\nCy,3,5\nDi,4,6\n"
    for ending, used in (
        ("Mean,2.5,4\nSD,1.3,1.8\n", 4),
        ("Max,3,4\n", 5),
        ("Total Recall,9,4\n", 5),
    ):
        assert slopewise.fit("y ~ x", write(rows + ending)).to_dict()["rows"]["used"] == used


def test_subtotals_and_an_unlabelled_total_are_skipped(write):
    content = "g,x,y\na,1,2\na,2,3\nTotal a,3,5\nb,3,5\nb,4,6\nb Total,7,11\nGrand total,10,16\n"
    assert estimates(slopewise.fit("y ~ x", write(content))) == pytest.approx([0.5, 1.4])
    content = "x,y\n1,2\n2,4\n3,5\n4,4\n5,7\n15,22\n"
    assert slopewise.fit("y ~ x", write(content)).to_dict()["rows"]["used"] == 5


@pytest.fixture
def small_parts(monkeypatch):
    """So that a modest file is read in many parts, and spills to disk, as a large one does."""
    monkeypatch.setattr(delimited, "PART_BYTES", 40_000)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 50_000)


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize(("separator", "comma"), [(",", False), (";", True), ("\t", True)])
def test_what_first_appears_late(separator, comma, tmp_path):
    frame = pl.DataFrame(mixed_table(rows=12_000)).with_row_index("n")
    late = pl.col("n") > 9000
    frame = frame.select(
        name=pl.when(pl.col("n") % 97 == 0)
        .then(pl.format('two\n"lines" {}', "n"))
        .otherwise(pl.format("é{}", "n")),
        y=(pl.col("y") + 500 * (pl.col("n") == 10_000)).round().cast(int),
        x=pl.when(pl.col("n") != 7000).then(pl.when(late).then("x").otherwise(pl.col("x").round())),
        g=pl.when(late).then(pl.lit("new")).otherwise("g"),
    )
    written = (
        pl.col("x")
        .cast(str)
        .str.strip_suffix(".0")
        .str.replace(".", "," if comma else ".", literal=True)
    )
    frame.with_columns(written).write_csv(
        path := tmp_path / "d.csv", separator=separator, null_value="NA"
    )
    assert_same(
        slopewise.fit("y ~ x + g", path).to_dict(), slopewise.fit("y ~ x + g", frame).to_dict()
    )


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("oops,1,1", '"oops" in row 15001'),
        ("1,2,3,4", r"Row 15001 \(line 15002"),
        ("1,2", "2 cells"),
    ],
)
@pytest.mark.parametrize("checks", [True, False])
def test_a_late_fault_is_placed(line, message, checks, write):
    lines = [f"{n},{n % 7}.5,{n % 3}" for n in range(30_000)]
    lines[15_000] = line
    with pytest.raises(slopewise.DataError, match=message):
        slopewise.fit("y ~ x", write("x,y,z\n" + "\n".join(lines)), checks=checks)


@pytest.mark.usefixtures("small_parts")
def test_late_blank_rows_windows_text_and_totals(write):
    rows = [f"a,{n},{2 * n + n % 3}" for n in range(30_000)]
    clean = slopewise.fit("y ~ x", write("g,x,y\n" + "\n".join(rows)))
    rows[20_000] = rows[20_000].replace("a", "Köln") + "\n\n,,\n# pause"
    messy = write(
        ("g,x,y\r\n" + "\r\n".join(rows) + "\r\nTotal,449985000,900000000\r\n").encode("cp1252")
    )
    assert estimates(slopewise.fit("y ~ x", messy)) == pytest.approx(estimates(clean), rel=1e-12)


@pytest.mark.usefixtures("small_parts")
def test_a_full_disk_and_a_changing_file(write, monkeypatch):
    path = write("x,y\n" + "".join(f"{n},{n % 7}\n" for n in range(30_000)))
    parse = delimited.BlockReader.piece

    def meddling(*arguments, **options):
        with open(path, "a") as stream:
            stream.write("1,1\n")
        return parse(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(slopewise.DataError, match="changed while"):
        patch.setattr(delimited.BlockReader, "piece", meddling)
        slopewise.fit("y ~ x", path)

    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(spool.tempfile, "TemporaryFile", full)
    with pytest.raises(slopewise.DataError, match=r"No space left.*TMPDIR"):
        slopewise.fit("y ~ x", path)


def test_times_keep_their_precision_and_state_their_origin(write):
    times = pd.date_range("2026-03-29 00:59:58", periods=6, freq="750ms", tz="UTC").tz_convert(
        "Europe/Berlin"
    )
    content = "t,y\n" + "".join(f"{time.isoformat()},{n}\n" for n, time in enumerate(times))
    fit = slopewise.fit("y ~ t", write(content))
    assert estimates(fit.convert(t="s"))[1] == pytest.approx(4 / 3, rel=1e-11)
    assert "from 2026-03-29" in str(fit)


def test_limits(write, tmp_path):
    with pytest.raises(slopewise.LimitError, match="--label"):
        slopewise.fit("y ~ g", {"g": [f"id{n}" for n in range(5000)], "y": np.arange(5000)})
    for pack in (bytes, gzip.compress):
        with pytest.raises(slopewise.LimitError, match="line of more"):
            slopewise.fit(
                "y ~ x", write(pack(b"x,y\n1,2\n" + b"9" * 2 * limits.LINE_BYTES + b",1\n"))
            )
    with xlsxwriter.Workbook(path := tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with pytest.raises(slopewise.LimitError, match="stray cells"):
        slopewise.fit("y ~ x", path)
    with zipfile.ZipFile(path, "w") as archive:
        cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float"/>'
        row = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
        archive.writestr("content.xml", f"<table:table >{row}</table:table>")
    with pytest.raises(slopewise.LimitError, match="1,000,000 rows and 90 columns"):
        slopewise.fit("y ~ x", path)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/a", "w") as member,
    ):
        for _ in range(limits.WORKBOOK_BYTES // 2**20 + 1):
            member.write(bytes(2**20))
    with pytest.raises(slopewise.LimitError, match="unpacks"):
        slopewise.fit("y ~ x", path)


@pytest.mark.parametrize(
    ("level", "encoding"),
    [
        *product(["€", "±", "東京都" * 40, "Я" * 99, "😊" * 30], ["utf-8", "utf-8-sig", "utf-16"]),
        ("😊" * 30, "utf-16-be"),
        ("€", "cp1252"),
        ("Köln", "cp1252"),
    ],
    ids=lambda value: value[:9],
)
@pytest.mark.parametrize("rows", [6, 8000])
def test_text_is_decoded_wherever_the_sample_ends(level, encoding, rows, write):
    lines = "".join(f"{level}{'ab'[n % 2]},€{n % 5}\n" for n in range(rows))
    mark = "\ufeff" * (encoding == "utf-16-be")
    for shift in range(4):
        fit = slopewise.fit("y ~ g", write(f"{mark}g,y{' ' * shift}\n{lines}".encode(encoding)))
        assert level + "b" in fit.coefficients[1].term
        assert fit.coefficients[0].unit == "€"
        assert any("text is read as" in note for note in fit.notes) != ("utf-8" in encoding)
