import re
import struct
from itertools import combinations

import numpy as np
import pytest
from helpers import EXAMPLES, estimates, mixed_table

import slopewise
from slopewise.figures.panel import Mark, Panel, Scale, smoothed
from slopewise.teaching.datasets import ANSCOMBE
from slopewise.views.annotations import Annotations
from slopewise.views.axes import Axis
from slopewise.views.figure import Figure
from slopewise.views.style import wrapped


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")]
)
def test_every_figure_is_exported(suffix, start, tmp_path):
    fit = slopewise.fit("volume ~ diameter + height", EXAMPLES / "trees.csv")
    fit.plot("all").save(tmp_path / f"all.{suffix}")
    assert (tmp_path / f"all.{suffix}").read_bytes().startswith(start)


def test_figures_carry_units_labels_and_what_they_show():
    data = ANSCOMBE["III"] | {"name": list("abcdefghijk")}
    fit = slopewise.fit("y ~ x", data, units={"x": "kg"})
    for text in ("x (kg)", ">c<", "Row 3 (c) is far off"):
        assert text in fit.plot().to_svg()
    assert fit.verdict.sentence in fit._repr_html_()


def test_the_added_variable_plot_has_the_coefficient_as_its_slope():
    fit = slopewise.fit("y ~ x + z + g", mixed_table())
    alone, held = (p for p in fit.plot("added-variable").panels if p.title.startswith("x "))
    assert np.polyfit(held.x, held.y, 1)[0] == pytest.approx(estimates(fit)[1])
    assert np.polyfit(alone.x, alone.y, 1)[0] == pytest.approx(fit.coefficients[1].alone)


def texts_of(svg):
    return re.findall(r">([^<>]+)</(?:text|tspan)>", svg)


@pytest.mark.parametrize("name", ["constructor", "__proto__", "toString"])
def test_names_that_javascript_has_are_drawn(name):
    data = {name: [1, 2, 3, 4, 5, 6], "y": [2, 3, 5, 6, 9, 9], "g": [name, "b"] * 3}
    texts = texts_of(slopewise.fit(f"y ~ `{name}` + g", data).plot("data").to_svg())
    assert sum(text.removeprefix("g ") == name for text in texts) == 2


def test_a_failed_drawing_is_an_error_and_writes_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>")
    with pytest.raises(slopewise.SlopewiseError, match="could not be drawn"):
        slopewise.fit("y ~ x", ANSCOMBE["I"]).plot().save(tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_a_line_with_an_end_out_of_view_is_clipped_not_lost():
    figure = slopewise.fit("y ~ x + z", mixed_table()).plot("data")
    middle = np.median(figure.panels[0].y)
    layers = figure.styled(y_range=(middle, middle + 1)).to_dict()["layer"]
    (line,) = (layer for layer in layers if layer["mark"]["type"] == "line")
    assert line["mark"]["clip"]
    assert [point["y"] for point in line["data"]["values"]] == list(figure.panels[0].lines[0].y)


def test_a_figure_set_for_a_paper(tmp_path):
    fit = slopewise.fit("y ~ x", ANSCOMBE["I"])
    options = {"title": "Growth", "x_label": "Dose", "y_label": "Mass", "size": "85x60mm"}
    figure = fit.plot("data").styled(**options, x_range=(5, 100), log_x=True)
    texts = texts_of(figure.to_svg())
    assert {"Growth", "Dose", "Mass", "20", "50", "100", "Out of range: 1 point."} <= set(texts)
    figure.save(tmp_path / "a.png")
    size = struct.unpack(">II", (tmp_path / "a.png").read_bytes()[16:24])
    assert size == pytest.approx((85 / 25.4 * 300, 60 / 25.4 * 300), abs=1)
    with pytest.raises(slopewise.SlopewiseError, match="log axis cannot show residual"):
        fit.plot("residuals").styled(log_y=True)


def test_flipping_the_sign_turns_only_the_residuals_over():
    figure = slopewise.fit("y ~ x", ANSCOMBE["I"]).plot()
    data, residuals = figure.styled(flip_sign=True).panels
    assert list(data.y) == list(figure.panels[0].y)
    x, y = (np.array(ANSCOMBE["I"][name]) for name in "xy")
    assert residuals.y == pytest.approx(np.polyval(np.polyfit(x, y, 1), x) - y)


def test_r_squared_stays_with_its_value():
    for width in range(90, 300, 7):
        lines = wrapped("The line of mass on length: slope 2.3, R² 0.914", width)
        assert any("R² 0.914" in line for line in lines)


def test_a_smoother_has_no_kinks_where_the_rows_thin_out():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 1, 150), rng.uniform(3, 10, 15))
    (line,) = smoothed(x, np.sin(x / 2) + rng.normal(0, 0.3, len(x)))
    assert np.abs(line.y - np.sin(line.x / 2)).max() < 0.5
    assert np.abs(np.diff(line.y, 2)).max() < 0.03


def test_labels_do_not_overprint_and_those_without_room_are_in_the_caption():
    names = [f"sample {n}" for n in range(5)] + ["2027-01-02_Plasma_patient_A_replicate_2"]
    marks = tuple(Mark(1 + n / 100, 1 + n / 100, name) for n, name in enumerate(names))
    panel = Panel("", Scale("x", limits=(0, 2)), Scale("y", limits=(0, 2)), marks=marks)
    axes = Axis("x", panel.across, (0, 2), 300), Axis("y", panel.up, (0, 2), 200)
    labels = list(Annotations(panel, *axes, np.empty(0, int)).labels())
    assert all((abs(a.place - b.place) > 12).any() for a, b in combinations(labels, 2))
    text = "".join(texts_of(Figure([panel]).to_svg())).replace(" ", "")
    assert all(name.replace(" ", "") in text for name in names)


def test_a_range_of_dates_and_a_size_that_is_too_small():
    days = np.arange("2020-01-01", "2020-01-21", dtype="datetime64[D]")
    fit = slopewise.fit("y ~ day", {"day": days, "y": np.arange(20) + np.arange(20) % 3})
    svg = fit.plot("data").styled(x_range=("2020-01-06", "2020-02-01")).to_svg()
    assert "Out of range: 5 points." in " ".join(texts_of(svg))
    with pytest.raises(slopewise.SlopewiseError, match="too small for 2 panels"):
        fit.plot().styled(size="85x60mm").to_svg()


def test_a_report_follows_the_flipped_sign(tmp_path):
    slopewise.fit("y ~ x", ANSCOMBE["I"]).report(tmp_path / "r.html", flip_sign=True)
    assert "fitted minus" in (tmp_path / "r.html").read_text(encoding="utf-8")
