import re

import numpy as np
import pandas as pd
import pytest
from real_tables import TABLES, random_fits, table

import slopewise
from slopewise.checks.rules import RULES
from slopewise.figures.pictures import for_finding, panels
from slopewise.figures.plotting import Plotted
from slopewise.narrative.quantities import rendered


def figure_of(fit, kind):
    found = next(found for found in fit.diagnosis.findings if found.kind == kind)
    return for_finding(Plotted(fit), found)[0]


def marked(panel):
    return panel.points.rows[panel.points.flagged].tolist()


def slope(line):
    return np.polyfit(line.x, line.y, 1)[0]


def lines(panel, role):
    return [line for line in panel.lines if line.role == role]


@pytest.mark.parametrize("source", TABLES, ids="::".join)
def test_a_figure_has_the_headline_and_the_rows_of_its_finding(source):
    for fit in random_fits(*source):
        plotted = Plotted(fit)
        for found in fit.diagnosis.findings:
            shown = for_finding(plotted, found)
            assert shown or found.level == "note" or found.kind in ("lost-rows", "collinearity")
            for panel in shown:
                assert panel.title.lower().startswith(rendered(found.headline, fit.model).lower())
                assert len(panel.x) == len(panel.y) == len(panel.points.rows)
                own = found.rows or (found.beside.without if found.beside else ())
                assert sorted(marked(panel)) == sorted(own)
        warned = any(found.level == "warning" for found in fit.findings)
        for panel in panels(plotted, "residuals"):
            assert not (warned and "no pattern" in panel.title.lower())
            assert {int(row) for row in re.findall(r"rows? (\d+)", panel.title)} <= {*marked(panel)}


def test_only_lost_rows_have_no_figure():
    assert [kind for kind, rule in RULES.items() if not rule.figures] == ["lost-rows"]


@pytest.mark.parametrize("hours", [False, True])
def test_outliers_are_measured_from_the_refit(hours):
    hills = table("MASS", "hills")
    fit = slopewise.fit("time ~ dist + climb", hills, units={"time": "min"})
    fit = fit.convert(time="h") if hours else fit
    panel = figure_of(fit, "outlier")
    assert marked(panel) == [7, 18, 33]
    x, y = np.c_[np.ones(35), hills.dist, hills.climb], hills.time.to_numpy() / (60 if hours else 1)
    kept = ~panel.points.flagged
    assert panel.y == pytest.approx(y - x @ np.linalg.lstsq(x[kept], y[kept], rcond=None)[0])
    assert marked(figure_of(fit, "leverage")) == [11]
    assert fit.plot("leverage").panels[0].title == "The highest leverage is 0.69, in row 11"


def test_a_logged_feature_has_a_log_axis_with_even_margins():
    animals = table("MASS", "Animals")
    (panel,) = slopewise.fit("log(brain) ~ log(body)", animals).plot("data").panels
    (line,) = panel.lines
    assert panel.across.log
    assert panel.x == pytest.approx(animals.body.to_numpy())
    expected = np.polyfit(np.log(animals.body), np.log(animals.brain), 1)
    assert np.log(line.y) == pytest.approx(np.polyval(expected, np.log(line.x)))
    assert panel.seen[0] / line.x[0] == pytest.approx(line.x[-1] / panel.seen[1])


def test_an_arrhenius_plot_is_straight():
    kelvin = np.linspace(280, 360, 9)
    data = {"T": kelvin, "k": np.exp(20 - 6000 / kelvin + 0.02 * (-1) ** np.arange(9))}
    (panel,) = slopewise.fit("log(k) ~ I(1/T)", data).plot("data").panels
    assert panel.across.label == "1/T"
    assert panel.x == pytest.approx(1 / kelvin)
    line = panel.lines[0]
    assert np.diff(np.log(line.y)) / np.diff(line.x) == pytest.approx(-6000, rel=0.01)
    celsius = slopewise.fit("log(k) ~ I(1/T)", data | {"T": kelvin - 273.15}, units={"T": "°C"})
    assert figure_of(celsius, "temperature-scale").x == pytest.approx(1 / kelvin)


@pytest.mark.parametrize(("more", "kind"), [("", "left-out-column"), (" + species", "sign-flip")])
def test_simpsons_paradox_shows_the_pooled_line(more, kind):
    data = table("palmerpenguins", "penguins")[["species", "bill_depth_mm", "bill_length_mm"]]
    data = data.dropna().set_axis(["species", "depth", "length"], axis=1)
    panel = figure_of(slopewise.fit("depth ~ length" + more, data), kind)
    (pooled,) = lines(panel, "before")
    assert pooled.y == pytest.approx(np.polyval(np.polyfit(data.length, data.depth, 1), pooled.x))
    assert [slope(line) for line in lines(panel, "group")] == pytest.approx([0.2] * 3, abs=0.01)


def test_an_interaction_has_each_groups_own_line():
    data = table("MASS", "anorexia")
    fit = slopewise.fit("Postwt ~ Prewt + Treat", data)
    panel = figure_of(fit, "curve")
    own = {name: np.polyfit(rows.Prewt, rows.Postwt, 1)[0] for name, rows in data.groupby("Treat")}
    assert {line.name: slope(line) for line in lines(panel, "group")} == pytest.approx(own)
    assert panel.groups == data.Treat.tolist()
    assert not any("bend" in panel.title for panel in fit.plot("all").panels)


def test_error_bars_are_drawn_in_the_targets_present_unit():
    rng = np.random.default_rng(0)
    x = np.arange(20.0)
    data = {"x": x, "y": x + rng.normal(size=20), "s": 0.1 + x / 100}
    fit = slopewise.fit("y ~ x", data, sigma="s", units={"y": "m"}).convert(y="cm")
    for panel in (fit.plot("data").panels[0], figure_of(fit, "error-bars")):
        assert panel.error_bars == pytest.approx(100 * data["s"])


def test_few_groups_are_named_in_order_of_their_mean_residual():
    data = table("lme4", "sleepstudy")
    panel = figure_of(slopewise.fit("Reaction ~ Days", data), "clustering")
    rising = data.groupby("Subject").Reaction.mean().sort_values().index
    assert panel.across.levels == tuple(map(str, rising))


def test_absorbed_groups_show_their_neighbours_alike():
    data = table("AER", "Fatalities").assign(rate=lambda d: 1e4 * d.fatal / d["pop"])
    fit = slopewise.fit("rate ~ beertax | state", data[["rate", "beertax", "state", "year"]])
    panel = figure_of(fit, "clustering")
    assert len(panel.x) == 48 * 6
    assert panel.x[1:6] == pytest.approx(panel.y[:5])
    assert slope(lines(panel, "smooth")[0]) > 0.2


def test_copies_are_counted():
    data = pd.concat([table("datasets", "trees")] * 3)
    assert set(figure_of(slopewise.fit("Volume ~ Girth", data), "clustering").y) == {3}


def test_a_season_is_folded():
    panel = figure_of(slopewise.fit("value ~ time", table("datasets", "nottem")), "season")
    (means,) = lines(panel, "smooth")
    assert panel.across.levels[means.y.argmax()] == "Jul"
    assert np.rint(panel.x).tolist() == list(range(12)) * 20


def test_coded_rows_are_marked():
    data = table("datasets", "airquality")
    panel = figure_of(slopewise.fit("Ozone ~ Temp + Wind", data.fillna(-999)), "missing-code")
    assert marked(panel) == (np.flatnonzero(data.Ozone.isna()) + 1).tolist()


def test_a_pile_is_as_wide_as_its_share():
    data = table("AER", "PSID1976")[["hours", "age"]]
    panel = figure_of(slopewise.fit("hours ~ age", data), "pile")
    assert panel.x[panel.y == 0].max() == pytest.approx(100 * (data.hours == 0).mean(), abs=0.1)


def test_a_line_forced_through_zero_is_drawn_to_zero():
    rng = np.random.default_rng(0)
    x = np.linspace(10, 20, 30)
    fit = slopewise.fit("y ~ 0 + x", {"x": x, "y": 50 - x + rng.normal(size=30)})
    forced, free = figure_of(fit, "no-intercept").marks
    assert (forced.x, forced.label) == (0, "0")
    assert (free.x, free.y) == pytest.approx((0, 50), abs=3)


def test_cells_with_a_plus_or_minus_have_error_bars():
    data = {"x": [1, 2, 3, 4], "y": ["1.1 ± 0.1", "1.9 ± 0.2", "3.2 ± 0.3", "3.9 ± 0.4"]}
    (panel,) = slopewise.fit("y ~ x", data).plot("data").panels
    assert panel.error_bars == pytest.approx([0.1, 0.2, 0.3, 0.4])


def test_a_curve_along_the_fitted_value_is_drawn_along_it():
    fit = slopewise.fit("Ozone ~ Temp + Wind + Solar.R", table("datasets", "airquality"))
    assert figure_of(fit, "curve").across.label == "fitted Ozone"


def test_an_interaction_runs_along_the_term_whose_slope_changes():
    panel = figure_of(slopewise.fit("mpg ~ hp + wt", table("datasets", "mtcars")), "curve")
    assert (panel.title, panel.across.label) == ("The slope of hp depends on wt", "hp")
    assert set(panel.groups) == {"low wt", "high wt"}


def test_uneven_spread_has_the_residuals_that_its_words_measure():
    fit = slopewise.fit("unemploy ~ date", table("ggplot2", "economics")[["date", "unemploy"]])
    panel = figure_of(fit, "uneven-spread")
    assert "allowed for" in panel.caption
    assert 170 < panel.y.std() < 250
    assert 250 < lines(panel, "smooth")[1].y.max() < 600


def test_far_rows_are_drawn_on_the_scales_of_the_refit():
    fit = slopewise.fit("brain ~ body", table("MASS", "Animals"))
    panel = figure_of(fit, "outlier")
    assert (panel.across.log, panel.up.log) == (True, True)
    assert not lines(fit.plot("residuals").panels[1], "smooth")


def test_a_logged_target_and_its_error_bars_are_in_real_units():
    data = {"x": [1, 2, 3, 4], "y": [10, 90, 1100, 9000]}
    fit = slopewise.fit("log10(y) ~ x", data, sigma=1, units={"y": "g"})
    for panel in (fit.plot("data").panels[0], fit.plot().panels[0]):
        assert (panel.up.label, panel.up.log) == ("y (g)", True)
        assert panel.y == pytest.approx(data["y"])
        assert panel.error_bars == pytest.approx(np.outer([0.9, 9], data["y"]))


def test_residuals_are_in_units_of_their_error_bars():
    x, y, s = np.arange(5.0), np.array([0.1, 1.3, 1.8, 3.4, 3.9]), np.linspace(0.1, 0.5, 5)
    fit = slopewise.fit("y ~ x", {"x": x, "y": y, "s": s}, sigma="s", units={"y": "m"})
    panel = fit.convert(y="cm").plot("residuals").panels[0]
    assert panel.up.label == "residual / σ"
    assert panel.y == pytest.approx((y - np.polyval(np.polyfit(x, y, 1, w=1 / s), x)) / s)


def test_a_left_out_number_is_drawn_after_a_conversion():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 200))
    data = {"x": x, "z": z + x, "y": 3 * (z + x) - x + noise}
    fit = slopewise.fit("y ~ x", data, units={"y": "m"})
    before, after = (figure_of(each, "left-out-column") for each in (fit, fit.convert(y="cm")))
    assert after.x == pytest.approx(before.x)
    assert after.y == pytest.approx(100 * before.y)
