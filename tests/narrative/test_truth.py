"""Every sentence is true of the numbers beside it."""

import math
import re

import numpy as np
import pytest
from helpers import estimates, finding, mixed_table, warned
from real_tables import TABLES, random_fits, table

import slopewise
from slopewise.narrative.summaries import explain_gap

NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?"
SILLY = re.compile(
    rf"(?<![\d.,-])({NUMBER}), not \1(?![\d,.]?\d)|\de-(1[5-9]|[2-9]\d)\b"
    r"|(?<![.\d])\d{4}%|\d,\d{3}%"
    r"|\de\d+%|(?:by|is) -?100(?:\.0+)?%|undefined|\b(?:nan|inf|None)\b|\b0\.\d+ times as wide"
)
QUOTED = re.compile(
    rf"({NUMBER})[^()\d]*?(?: per [^%]*?)? \(95% interval ({NUMBER})%? to ({NUMBER})%?\)"
)


def rounds_to(text, value):
    """Whether `value` has these digits. Zeros that only hold a place are not digits."""
    mantissa, _, exponent = text.replace(",", "").partition("e")
    whole, _, decimals = mantissa.partition(".")
    place = -len(decimals) if decimals else len(whole) - len(whole.rstrip("0") or whole)
    return abs(float(text.replace(",", "")) - value) <= 0.501 * 10.0 ** (place + int(exponent or 0))


def said(fit, term):
    return next(c.sentence for c in fit.coefficients if c.term == term)


def expected(fit, coefficient, text):
    """The estimate and its interval, in the form that the sentence says they are in."""
    values = np.array([coefficient.estimate, *coefficient.interval])
    if step := re.match(rf"Where \S+ is ({NUMBER})(%?) higher", text):
        size = float(step[1].replace(",", ""))
        values *= math.log1p(size / 100) if step[2] else size
    if re.search("times as high|a factor of", text):
        return np.exp(values)
    if re.search(r"\d% \(95|\d% per", text):
        values = 100 * np.expm1(values)
    return -values[[0, 2, 1]] if re.search("lower (on average, )?by", text) else values


@pytest.mark.parametrize("name", TABLES, ids="::".join)
def test_no_sentence_is_silly(name):
    for fit in random_fits(*name):
        spoken = [*fit.coefficients, *fit.gaps, fit.most_influential]
        spoken += [found for found in fit.findings if found.level == "note"]
        for text in (fit.r_squared_sentence, *(part.sentence for part in spoken if part)):
            assert not SILLY.search(text), (fit.formula, text)


@pytest.mark.parametrize("name", TABLES, ids="::".join)
def test_a_sentence_quotes_its_own_coefficient(name):
    checked = 0
    for fit in random_fits(*name):
        for c, column in zip(fit.coefficients[1:], fit.model.design.columns[1:], strict=True):
            text = c.sentence
            if c.estimate is None or not c.std_error:
                continue
            if ":" in c.term:
                text = text.rpartition(". ")[2]
            elif not column.stands_alone or "no single slope" in text or " if " in text:
                continue
            found = QUOTED.findall(re.sub(r"^Where .*?, |(?<= )1/|\^2|log10", "", text))
            assert all(map(rounds_to, found[-1], expected(fit, c, text))), (fit.formula, c)
            checked += 1
    assert checked


def test_the_difference_in_differences_is_that_of_the_four_means():
    data = table("wooldridge", "kielmc")
    means = data.groupby(["y81", "nearinc"]).rprice.mean()
    fit = slopewise.fit("rprice ~ y81*nearinc", data)
    stated = re.search(rf"difference in differences is ({NUMBER})", " ".join(str(fit).split()))
    assert rounds_to(stated[1], means[1, 1] - means[1, 0] - means[0, 1] + means[0, 0])


def test_a_higher_interaction_limits_where_a_difference_holds():
    fit = slopewise.fit("y ~ x*g*h", mixed_table(), checks=False)
    assert said(fit, "x:g[k01]").endswith("where g is k01 rather than k00, if h is p.")
    assert "The coefficient of x:g[k01] changes by" in said(fit, "x:g[k01]:h[q]")
    assert "changes by" not in said(slopewise.fit("y ~ g + g:x", mixed_table()), "g[k01]:x")


def arrhenius(celsius):
    kelvin = celsius + 273.15
    noise = np.random.default_rng(1).normal(0, 0.03, len(kelvin))
    return {"T": celsius, "k": np.exp(18 - 6000 / kelvin + noise)}, kelvin


def test_a_reciprocal_reads_as_a_slope():
    data, kelvin = arrhenius(np.arange(10.0, 90, 10))
    fit = slopewise.fit("log(k) ~ I(1/T)", data | {"T": kelvin}, units={"T": "K", "k": "1/s"})
    size = re.search(
        rf"log\(k\) is lower on average, by ({NUMBER}) per K⁻¹ of 1/T", said(fit, "I(1/T)")
    )
    assert rounds_to(size[1], -np.polyfit(1 / kelvin, np.log(data["k"]), 1)[0])
    assert fit.coefficients[1].unit == "log(1/s) per K⁻¹"
    assert "for 1/T = 0" in finding(fit, "far-intercept").sentence
    assert not SILLY.search(fit.details())


def test_celsius_under_a_reciprocal_is_a_warning_and_converting_refits(tmp_path):
    data, kelvin = arrhenius(np.arange(10.0, 90, 10))
    truth = np.polyfit(1 / kelvin, np.log(data["k"]), 1)[::-1]
    fit = slopewise.fit("log(k) ~ I(1/T)", data, units={"T": "°C"})
    assert "temperature-scale" in warned(fit)
    assert estimates(fit.convert(T="K")) == pytest.approx(truth)
    assert estimates(fit.convert(T="°F").convert(T="K")) == pytest.approx(truth)
    assert not warned(fit.convert(T="K"))
    assert fit.convert(T="K").predict({"T": 300})[0].estimate == pytest.approx(
        np.exp(truth @ [1, 1 / 300])
    )
    fit.save(tmp_path / "model.json")
    with pytest.raises(slopewise.UnitError, match="holds no rows to fit again"):
        slopewise.load(tmp_path / "model.json").convert(T="K")
    shifted = slopewise.fit("log(k) ~ I(1/(T + 273.15))", data, units={"T": "°C"})
    assert not warned(shifted)


def test_a_freezing_row_needs_no_fit_in_celsius_first():
    data, kelvin = arrhenius(np.arange(-20.0, 60, 5))
    data["batch"] = ["a", "b"] * 8
    options = {"units": {"T": "C"}, "convert": {"T": "K"}}
    groups = slopewise.fit("log(k) ~ I(1/T)", data, by="batch", **options)
    truth = np.polyfit(1 / kelvin[::2], np.log(data["k"][::2]), 1)[::-1]
    assert estimates(groups["a"]) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("formula", "unit"),
    [
        ("y^2 ~ x", "s² per m"),
        ("y ~ sqrt(x)", "s per √m"),
        ("I(y/x) ~ z", "s/m per kg"),
        ("y ~ I(z/x^2)", "s per kg/(m²)"),
        ("y ~ I(x*z)", "s per m·kg"),
        ("y ~ I(x - 3)", "s per m"),
        ("y ~ I(x/100)", "s per unit of I(x/100)"),
    ],
)
def test_the_unit_of_an_expression(formula, unit):
    fit = slopewise.fit(formula, mixed_table(), units={"y": "s", "x": "m", "z": "kg"}, checks=False)
    assert fit.coefficients[1].unit == unit


def test_logs_read_per_tenfold_per_doubling_and_as_factors():
    data = mixed_table()
    assert "per tenfold rise in x" in said(slopewise.fit("y ~ log10(x)", data), "log10(x)")
    assert "per doubling of x" in said(slopewise.fit("y ~ log2(x)", data), "log2(x)")
    fit = slopewise.fit("log(y) ~ h", data | {"y": data["y"] * np.where(data["h"] == "q", 500, 1)})
    assert rounds_to(
        re.search(rf"({NUMBER}) times", said(fit, "h[q]"))[1], np.exp(estimates(fit)[1])
    )
    assert "in log(y)" not in fit.r_squared_sentence


def test_a_balanced_design_has_no_gap_to_explain():
    fit = slopewise.fit("len ~ dose + supp", table("datasets", "ToothGrowth"))
    gap = explain_gap(fit.model, fit.quoted, 1, fit.coefficients[1].alone)
    assert "the same coefficient, 9.8" in gap.sentence


def test_a_slope_that_is_exactly_zero_is_not_rounding_noise():
    x = np.tile([0.1, 0.2, 0.3], 4)
    for y in (np.repeat([0.7, 1.3, 2.9, 0.1], 3), np.full(12, 0.7), np.repeat([0.7, 0.1], 6)):
        data = {"x": x, "y": y, "g": np.repeat(["a", "b"], 6)}
        for formula in ("y ~ x", "y ~ x*g"):
            reading = slopewise.fit(formula, data).details().partition("Equation")[0]
            assert not re.search(r"\de-[1-9]\d", reading), reading


def test_a_name_survives_in_the_equation():
    data = mixed_table()
    fit = slopewise.fit("y ~ `BMI(kg/m2)` + I(1/z)", data | {"BMI(kg/m2)": data["x"]})
    assert "*`BMI(kg/m2)`" in fit.equation
    assert "*(1/z)" in fit.equation


def test_a_coefficient_has_one_rounding():
    x = np.arange(12.0)
    y = 1493.2 * x + np.random.default_rng(0).normal(0, 5, 12) + 300 * (x == 10)
    fit = slopewise.fit("y ~ x", {"x": x, "y": y})
    shown = re.search(r"\n  x +(\S+)", str(fit))[1]
    assert f"by {shown} per" in said(fit, "x")
    assert f", not {shown}" in fit.verdict.sentence
    assert f", not {shown}." in fit.most_influential.sentence


def test_few_groups_are_not_said_to_be_worth_many_rows():
    data = mixed_table(levels=4)
    text = finding(slopewise.fit("y ~ x + z", data, cluster="g"), "clustering").sentence
    assert "little more than 4 rows" in text
    assert "independent rows" not in text


def test_groups_that_agree_exactly_leave_no_rounding_in_an_interval():
    levels = np.random.default_rng(0).normal(size=12)
    data = {"y": np.repeat(levels, 7), "t": np.tile(np.arange(7) / 10, 12), "g": np.arange(84) // 7}
    fit = slopewise.fit("y ~ t", data, cluster="g")
    assert said(fit, "t") == "Where t is higher, y is no different."
