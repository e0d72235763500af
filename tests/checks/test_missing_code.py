import re

import numpy as np
import pytest
from helpers import finding, warned

import slopewise


def table(rows=120):
    rng = np.random.default_rng(5)
    x = rng.uniform(2, 30, rows).round(1)
    return {"x": x, "y": (40 + x + rng.normal(0, 3, rows)).round(1)}


@pytest.mark.parametrize("code", [-99.99, -200, -999, 9999, 999.9, -9])
@pytest.mark.parametrize("columns", ["x", "y", "xy"])
@pytest.mark.parametrize("count", [2, 30])
def test_a_code_is_the_one_warning_and_its_option_mends_it(code, columns, count):
    data = table()
    truth = np.polyfit(data["x"][count:], data["y"][count:], 1)[0]
    order = np.random.default_rng(0).permutation(120)
    for name in columns:
        data[name][:count] = code
    data = {name: values[order] for name, values in data.items()}
    fit = slopewise.fit("y ~ x", data)
    assert warned(fit) == {"missing-code"}
    assert fit.remedy is None
    options = re.findall(r"--missing=(\S+\d)", finding(fit, "missing-code").sentence)
    mended = slopewise.fit("y ~ x", data, missing=options)
    assert mended.coefficients[1].estimate == pytest.approx(truth)
    assert warned(mended) <= {"lost-rows"}


def test_rare_codes_in_a_table_larger_than_the_sample_are_all_counted(tmp_path):
    data = table(150_000)
    data["x"][[7, 70_000, 149_000]] = -999
    data["x"][[9, 100_000]] = -99.99
    fit = slopewise.fit("y ~ x", data)
    fit.save(tmp_path / "model.json")
    for each in (fit, slopewise.load(tmp_path / "model.json")):
        sentence = finding(each, "missing-code").sentence
        assert "-999 in 3 rows and x is -99.99 in 2 rows" in sentence
        assert "--missing=-999 --missing=-99.99" in sentence


@pytest.mark.parametrize(
    "values",
    [
        [-1, 0, 1],
        [-1, 1],
        [-200, 0, 200, 400],
        [0, 1, 10, 100, 1000],
        range(18, 100),
        range(-9, 20),
        [1996, 1997, 1998, 1999],
        [-100, -20, -5, 10, 40, 150],
    ],
)
def test_ordinary_values_are_no_codes(values):
    x = np.repeat(list(values), 6).astype(float)
    y = x + np.random.default_rng(1).normal(size=len(x))
    assert "missing-code" not in warned(slopewise.fit("y ~ x", {"x": x, "y": y}))
