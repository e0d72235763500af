"""Finding the table in a text file."""

import bz2
import contextlib
import io
import lzma
import random
import zipfile

import pytest
from helpers import estimates

import slopewise
from slopewise.tables.sources import delimited

XY = [(1, 2.5), (2, 4.5), (4, 8.5), (7, 14.5), (9, 18.5), (12, 24.5)]
PROSE = "Hill station, north side\nSite: 4410E 2200N, 120 m, open; dry\nGaps, if any, are ---.\n"


def lines(template):
    return "".join(template.format(x=x, y=y, n=n + 1) + "\n" for n, (x, y) in enumerate(XY))


PLAIN = "x,y\n" + lines("{x},{y}")
FILES = {
    "hash ids": "id,x,y\n" + lines("#{n},{x} kg,{y} cm"),
    "not detected": "x,y\nND,BDL\n" + lines("{x},{y}"),
    "commented header": "# made by hand, in 2020\n# x y\n" + lines("{x} {y}"),
    "aligned": PROSE + "  year   x      y\n      degC     mm\n" + lines("  200{n} {x:3} {y:6}"),
    "remarks": PROSE + "  x      y\n" + lines("{x:3} {y:6}").rstrip() + "  Provisional\n",
    "aligned, repeated": "Index in 0.01 degrees, base 1951-1980\n\nYear x y Year\n"
    + lines("188{n} {x} {y} 188{n}").replace("\n1884", "\n\nYear x y Year\n1884")
    + "Year x y Year\n\nDivide by 100 to get degrees.\nExample -- Table Value : 40\n",
    "prose with numbers below": "id x y\n" + lines("s{n} {x} {y}") + "\nMade by the lab in 2020\n",
    "prose with a comma below": PLAIN + "\nweighed, then dried\n",
    "R": '"x" "y" "g"\n' + lines('"{n}" {x} {y} "a b"'),
    "R with tabs": "x\ty\n" + lines("car {n}\t{x}\t{y}"),
    "R with commas": '"x","y"\n' + lines('"{n}",{x},{y}'),
    "R unquoted": "x y\n" + lines("{n} {x} {y}"),
    "survey": 'id,x,y\nId,Age,Score\n"{""ImportId"":""a""}","{""ImportId"":""b""}",'
    + '"{""ImportId"":""c""}"\n'
    + lines("R_{n},{x},{y}"),
    "questions": "x,y\nHow old are you?,Hours slept\n" + lines("{x},{y}"),
    "responses": "id,x,y\n,Response,Open-Ended Response\n" + lines("{n},{x},{y}"),
    "title with the names": "y, x\n" + PLAIN,
    "second table": PLAIN + "\nAnnual\nx,y\n1,9\n2,7\n",
    "second table, padded": PLAIN + ",\nAnnual,\nx,y\n1,9\n2,7\n",
    "second table, by year": PLAIN + "\nBy year\n2019,2020\n1,9\n2,7\n",
    "page titles": "Log\n" + PLAIN.replace("7,", "\nLog\nx,y\n7,"),
    "second table, wider": PLAIN + "\na,b,c\n1,9,3\n2,7,3\n",
    "second table, aligned": "x y\n" + lines("{x} {y}") + "\nThe annual means\nx y\n1 9\n2 7\n",
    "text and one decimal comma": "a;b;c;d;x;y\n" + lines("p;q;r;s;{x};{y}").replace(".", ","),
    "lists in a cell": "tags,x,y\n" + lines("1;2;3,{x},{y}"),
    "decimal commas and spaces": "x y\n" + lines("{x}.0 {y}").replace(".", ","),
}


def assert_line(path, formula="y ~ x", rows=6, **options):
    fit = slopewise.fit(formula, path, checks=False, **options)
    assert estimates(fit) == pytest.approx([0.5, 2])
    assert fit.to_dict()["rows"]["used"] == rows
    return fit


@pytest.mark.parametrize("name", FILES)
def test_the_table_is_found(name, write):
    options = {"missing": ["ND", "BDL"]} if name == "not detected" else {}
    fit = assert_line(write(FILES[name]), **options)
    assert ("second table" in " ".join(fit.notes)) == name.startswith("second")


@pytest.mark.parametrize("name", ["commented header", "R", "questions", "second table", "remarks"])
def test_the_header_is_found_without_a_formula(name, write):
    assert_line(write(FILES[name]), None)


def test_a_short_row_of_units_follows_the_alignment(write):
    assert assert_line(write(FILES["aligned"])).coefficients[1].unit == "mm per degC"


@pytest.mark.parametrize("row", ["ND,BDL", "-,-"])
def test_words_for_a_missing_reading_are_no_units(row, write):
    fit = assert_line(write(f"x,y\n{row}\n" + lines("{x},{y}")), missing=["ND", "BDL"])
    assert fit.to_dict()["rows"]["dropped_rows"] == [1]


@pytest.mark.parametrize("options", [{}, {"header_line": 0}])
@pytest.mark.parametrize("above", ["", "# a b\n", "A title\n\n"])
@pytest.mark.parametrize("row", ["{x},{y},setosa", '{x}  {y}\t"car {n}"', "{x};{y};{n}"])
def test_a_file_without_a_header_keeps_its_first_row(row, above, options, write):
    assert_line(write(above + lines(row.replace("\t", " "))), "column2 ~ column1", **options)


@pytest.mark.parametrize("comment", ["#        x      y", "#          x      y    error"])
def test_a_comment_over_the_wrong_columns_is_no_header(comment, write):
    path = write(comment + "\n" + lines(" 200{n}    {x:3} {y:6}"))
    with pytest.raises(slopewise.DataError, match=r"line up.*--header-line 0"):
        slopewise.fit("y ~ x", path)
    assert_line(path, "column3 ~ column2", header_line=0)


def test_sparse_first_rows_are_not_a_title(write):
    rows = "1,,,,\n2,,,,\n" + lines("{n},{x},{y},1,1")
    for content, formula in ((rows, "column3 ~ column2"), ("n,x,y,a,b\n" + rows, "y ~ x")):
        assert assert_line(write(content), formula).to_dict()["rows"]["dropped_rows"] == [1, 2]


def test_decimal_commas_between_commas_are_not_row_names(write):
    with pytest.raises(slopewise.DataError, match="3 cells"):
        slopewise.fit("y ~ x", write("x,y\n" + lines("{n},{y}").replace(".", ",")))


def test_a_second_table_in_a_long_file(write, monkeypatch):
    path = write("x,y\n" + lines("{x},{y}") * 3000 + "\nAnnual\nx,y\n" + "1,9\n" * 9000)
    assert_line(path, rows=18_000)
    monkeypatch.setattr(delimited, "PART_BYTES", 50_000)
    with pytest.raises(slopewise.DataError, match=r"Row 18001 .line 18004 .*second table"):
        slopewise.fit("y ~ x", path)


def test_one_column_with_decimal_commas(write):
    assert estimates(slopewise.fit("y ~ 1", write("y\n1,5\n2\n2,5\n"))) == pytest.approx([2])


@pytest.mark.parametrize(
    "note",
    ['"a\n1,2,3\n4,5,6\n7,8,9\n1,2,3\nb"', '"\n1,2,3\n"""', "x^2", '5" pipe', "東京都の気温"],
)
def test_a_long_file_is_cut_between_rows(note, write, monkeypatch):
    path = write("note,x,y\n" + lines(note + ",{x},{y}") * 1500)
    for size in (20_000, 20_011, 20_023):
        monkeypatch.setattr(delimited, "PART_BYTES", size)
        assert_line(path, rows=9000)


def zipped(content, names=("d/data.csv", "__MACOSX/d/._data.csv", "README.txt")):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, zipped])
def test_compressed_files(pack, write):
    assert_line(write(packed := pack(PLAIN.encode())))
    with pytest.raises(slopewise.DataError, match="damaged"):
        slopewise.fit("y ~ x", write(packed[:-30]))


def test_an_archive_of_several_tables_is_not_guessed_at(write):
    with pytest.raises(slopewise.DataError, match=r'"a\.csv" and "b\.csv"'):
        slopewise.fit("y ~ x", write(zipped(PLAIN, ["a.csv", "b.csv"])))


def mangled(seed):
    pick = random.Random(seed)
    text = pick.choice(list(FILES.values()))
    bits = [
        *'\n\n\r,,;\t "#-0\x00\x0c\x85é',
        "\n\n",
        "\nTotal,35,73\n",
        "\nMean",
        "x",
        "y",
        "1e999",
    ]
    for _ in range(pick.randint(1, 8)):
        at = pick.randrange(len(text) + 1)
        text = text[:at] + pick.choice(bits) + text[at + pick.choice([0, 0, 1, 5, 40]) :]
    options = [{}, {}, {}, {"header_line": pick.randint(0, 4)}, {"separator": " "}]
    return pick.choice(["y ~ x", None, "column2 ~ column1"]), text, pick.choice(options)


def test_a_mangled_file_is_fitted_or_refused_in_our_own_words(write):
    fitted = 0
    for formula, text, options in map(mangled, range(300)):
        with contextlib.suppress(slopewise.SlopewiseError):
            fitted += bool(estimates(slopewise.fit(formula, write(text), checks=False, **options)))
    assert fitted > 10
