"""Rows that belong to the header, and cells that must not be guessed at."""

import pytest
from helpers import estimates

import slopewise
from slopewise.errors import DataError


def rows(template, xs=range(12)):
    return "".join(template.format(x=x, y=2 * x + 10, m=x + 1) + "\n" for x in xs)


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


TOA5 = '"TOA5","Hill","CR300"\n"TIMESTAMP","x","y"\n"TS","Volts","meters"\n"","Avg","Smp"\n'
FILES = {
    "campbell": TOA5 + rows('"2024-01-{m:02} 00:00:00",{x},{y}'),
    "campbell twice": 2 * (TOA5 + rows('"2024-01-{m:02} 00:00:00",{x},{y}')),
    "buoy": "#YY  MM x y\n#yr  mo m/s degC\n" + rows("2024 01 {x} {y}"),
    "rdb": "# river\nagency\tx\ty\n5s\t14n\t14n\n" + rows("USGS\t{x}\t{y}"),
    "row names from zero": "x y g\n" + rows("{x} {x} {y} a"),
    "same units again": 2 * ("x,y\ns,kg\n" + rows("{x},{y}")),
}


@pytest.mark.parametrize("kind", FILES)
def test_header_rows_are_not_data(file, kind):
    fit = slopewise.fit("y ~ x", file(FILES[kind]))
    assert estimates(fit) == pytest.approx([10, 2])


@pytest.mark.parametrize(("again", "line"), [("x,y\ns,g\n", 16), ("s,g\n", 15)])
def test_a_change_of_unit_stops_at_its_line(file, again, line):
    text = "x,y\ns,kg\n" + rows("{x},{y}") + again + rows("{x},{y}000")
    with pytest.raises(DataError, match=f'{line}.*changes the unit from "kg" to "g"'):
        slopewise.fit("y ~ x", file(text))


@pytest.mark.parametrize("cell", ["34000 g", "34.0 p", "93.2 °F", "~34"])
def test_a_measurement_is_never_called_missing(file, cell):
    with pytest.raises(DataError, match="plain number in kg") as refusal:
        slopewise.fit("y ~ x", file("x,y (kg)\n" + rows("{x},{y}") + f"12,{cell}\n"))
    assert "--missing" not in str(refusal.value)


def test_january_and_october_are_not_merged(file):
    with pytest.raises(DataError, match=r"both 2020\.1 and 2020\.10"):
        slopewise.fit("y ~ x", file("x,y\n" + rows("2020.{m},{y}")))
    tenths = slopewise.fit("y ~ x", file("x,y\n" + rows("2020.{m},{y}", range(9))))
    assert estimates(tenths)[1] == pytest.approx(20)


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ("x;y\n" + rows("{x},5;{y}"), 'id,x\na,"1,500"\n'),
        ("x;y\n" + rows("{x},5;{y}"), "id,x\na,1.500\n"),
        ("x,y\n" + rows("{x},{y}.5"), "id;x\na;1,500\n"),
    ],
)
def test_a_separator_that_speaks_against_the_fitted_mark_asks(file, fitted, new):
    fit = slopewise.fit("y ~ x", file(fitted))
    with pytest.raises(DataError, match="--decimal"):
        fit.predict(file(new, "new.csv"))


@pytest.mark.parametrize(
    "text", ["x,y\n" + rows('"{m},500","{y},5"'), "x;y\n" + rows("{m}.500;{y}.5")]
)
def test_a_model_predicts_its_own_file_whatever_the_separator(file, text):
    assert len(slopewise.fit("y ~ x", file(text)).predict(file(text))) == 12
