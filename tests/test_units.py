import math

import pytest

import slopewise
from slopewise.errors import UnitError
from slopewise.units.changes import change_of
from slopewise.units.labels import split_header


@pytest.mark.parametrize(
    ("old", "new", "factor"),
    [
        ("rpm", "Hz", 1 / 60),
        ("kHz", "rpm", 60_000),
        ("Hz", "rad/s", 2 * math.pi),
        ("rpm", "rad/s", math.pi / 30),
        ("deg/s", "Hz", 1 / 360),
        ("Hz", "kHz", 0.001),
        ("deg", "rad", math.pi / 180),
    ],
)
def test_a_hertz_is_a_whole_turn_a_second(old, new, factor):
    assert change_of("x", old, new).factor == pytest.approx(factor)


@pytest.mark.parametrize(("old", "new"), [("m³", "kg"), ("mg/L", "s"), ("%", "m2")])
def test_units_of_different_kinds_are_refused(old, new):
    with pytest.raises(UnitError, match="same kind"):
        change_of("x", old, new)


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("Nitrate (as N) (mg/L)", ("Nitrate (as N)", "mg/L")),
        ("k (W/(m·K))", ("k", "W/(m·K)")),
        ("[Fe(II)] [mM]", ("[Fe(II)]", "mM")),
        ("(a)", ("(a)", None)),
        ("a)", ("a)", None)),
    ],
)
def test_the_unit_is_in_the_last_brackets(header, parts):
    assert split_header(header) == parts


def test_a_column_answers_to_its_name_before_any_brackets():
    data = {"Nitrate (as N) (mg/L)": [1, 2, 3, 4], "y (mV)": [2, 4, 7, 8]}
    assert slopewise.fit("y ~ Nitrate", data).coefficients[1].unit == "mV per mg/L"
