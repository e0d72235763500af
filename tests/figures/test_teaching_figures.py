"""The five teaching figures show the numbers that a teacher would work out."""

import numpy as np
import pytest
from helpers import EXAMPLES, mixed_table, run
from real_tables import table

import slopewise
from slopewise.figures.forecast_panels import forecast_panel

FOUR, STUDY, FLATS = (EXAMPLES / f"{name}.csv" for name in ("four", "study", "flats"))


def straight(line):
    return pytest.approx(tuple(np.polyfit(line.x, line.y, 1)), abs=1e-8)


def test_the_quartet_has_one_frame_and_one_line():
    panels = slopewise.demo().plot().panels
    assert [panel.title.split(":")[0] for panel in panels] == ["I", "II", "III", "IV"]
    ((across, up),) = {(panel.across.limits, panel.up.limits) for panel in panels}
    assert across[0] < 4 < 19 < across[1]
    assert up[0] < 3.1 < 12.74 < up[1]
    for panel in panels:
        assert panel.lines[0].y == pytest.approx([4.5, 13], abs=0.01)


def test_a_forecast_marks_the_prediction_on_the_line_beyond_the_data():
    fit = slopewise.fit("score ~ hours", STUDY)
    panel = forecast_panel(fit, [8])
    (mark,) = panel.marks
    assert (mark.x, mark.y, mark.label) == (8, pytest.approx(105), "105 points")
    assert mark.y_interval == pytest.approx(fit.predict(at={"hours": 8})[0].prediction_interval)
    assert straight(panel.lines[0]) == (9, 33)
    assert panel.lines[0].x.max() > 8
    assert panel.seen == (1, 5)


def test_a_saved_forecast_has_a_line_for_each_setting_in_the_targets_own_units(tmp_path):
    slopewise.fit("log(y) ~ x + z + g", mixed_table()).save(tmp_path / "model.json")
    at = {"x": [2, 12], "z": 50, "g": ["k02", "k01"]}
    predictions = slopewise.load(tmp_path / "model.json").predict(at=at)
    (panel,) = predictions.plot().panels
    assert (panel.across.label, panel.up.label, panel.points) == ("x", "y", None)
    assert [mark.y for mark in panel.marks] == pytest.approx(predictions.estimates)
    assert [line.name for line in panel.lines] == ["g = k02", "g = k01"]
    for line, mark in zip(panel.lines * 2, panel.marks, strict=True):
        assert np.interp(mark.x, line.x, line.y) == pytest.approx(mark.y, rel=1e-4)


def test_a_forecast_says_which_new_rows_it_leaves_out():
    predictions = slopewise.fit("y ~ x", FOUR).predict({"x": [None, *range(149)]})
    assert "99 of 150 new rows" in predictions.plot().panels[0].caption


def test_held_fixed_lines_are_parallel_beside_the_slope_alone():
    (panel,) = slopewise.fit("rent ~ rooms + central", FLATS).plot("held-fixed").panels
    assert {line.name: straight(line) for line in panel.lines} == {
        "central = 0": (2, 1),
        "central = 1": (2, 6),
        "rooms alone": (0.5, 8),
    }
    assert panel.groups == ["central = 0"] * 3 + ["central = 1"] * 3


@pytest.mark.parametrize("formula", ["y ~ x + z | g", "y ~ 0 + x + z", "y ~ x + z + g"])
def test_the_line_alone_is_the_best_one_for_the_points_drawn(formula):
    panel = slopewise.fit(formula, mixed_table()).plot("held-fixed").panels[0]
    columns = np.column_stack([panel.x, np.full(len(panel.x), "0 +" not in formula)])
    assert straight(panel.lines[-1]) == tuple(np.linalg.lstsq(columns, panel.y, rcond=None)[0])


def test_a_forecast_with_no_feature_is_refused():
    with pytest.raises(slopewise.OutputError, match="nothing to draw"):
        slopewise.fit("y ~ 1", FOUR).predict(FOUR).plot()


def test_squares_add_up_to_the_sums():
    def sums(figure):
        assert len({(panel.across.limits, panel.up.limits) for panel in figure.panels}) == 1
        return [np.square(panel.y - panel.squares).sum() for panel in figure.panels]

    assert sums(slopewise.fit("y ~ x", FOUR).plot("squares")) == pytest.approx([10, 0.2])
    judged = slopewise.work("y ~ x", FOUR, line="6").plot()
    assert sums(judged) == pytest.approx([10, 26])
    assert judged.panels[1].title.endswith("add up to 26")


def test_weighted_squares_are_areas():
    fit = slopewise.fit("y ~ x", FOUR, weights="1/x")
    (panel,) = fit.plot("squares").panels
    assert panel.areas[1][1] / panel.areas[0][1] == pytest.approx(1 - fit.r_squared)


def test_a_point_moves_in_the_fits_present_units():
    fit = slopewise.fit("y ~ x", FOUR)
    (panel,) = fit.plot_move({4: 10}).panels
    assert [straight(line) for line in panel.lines[1:]] == [(1.4, 0.5), (2.6, -1.5)]
    assert panel.points.flagged.tolist() == [False, False, False, True]
    (panel,) = fit.convert(y=("tenths", 10)).plot_move({4: (5, 100)}).panels
    assert straight(panel.lines[-1]) == tuple(np.polyfit([1, 2, 3, 5], [20, 30, 50, 100], 1))
    assert fit.plot("data").panels[0].y == pytest.approx([2, 3, 5, 6])


@pytest.mark.parametrize(
    ("formula", "moves", "said"),
    [
        ("y ~ x", {81: 1}, "not in the fit"),
        ("y ~ x", {1: (1, 2, 3)}, "to a new y"),
        ("y ~ x + z", {1: 1}, "one number on another"),
    ],
)
def test_a_move_that_cannot_be_drawn_is_refused(formula, moves, said):
    with pytest.raises(slopewise.SlopewiseError, match=said):
        slopewise.fit(formula, mixed_table(), checks=False).plot_move(moves)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["demo"], "IV: leverage"),
        (["fit", STUDY, "score ~ hours", "--at", "hours=8"], "105 points"),
        (["fit", FOUR, "y ~ x", "--move", "4=10"], "after: slope 2.6"),
        (["work", FOUR, "y ~ x", "--line", "6"], "add up to 26"),
    ],
)
def test_each_comes_from_one_command(tmp_path, command, shown):
    done = run(*command, "--plot", tmp_path / "figure.svg")
    assert done.returncode == 0, done.stderr
    assert shown in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_predict_draws_a_saved_model(tmp_path):
    slopewise.fit("score ~ hours", STUDY).save(tmp_path / "model.json")
    run("predict", "model.json", "--at", "hours=8", "--plot", "figure.svg", cwd=tmp_path)
    assert "105 points" in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_a_forecast_colours_the_rows_by_level_and_asks_for_every_feature():
    data = table("datasets", "Puromycin")
    fit = slopewise.fit("rate ~ log(conc) + state", data)
    (panel,) = fit.predict(at={"conc": 5, "state": "treated"}).plot().panels
    assert [line.name for line in panel.lines] == ["state = treated"]
    assert panel.groups == [f"state = {state}" for state in data.state]
    with pytest.raises(slopewise.SlopewiseError, match="--at state="):
        fit.predict(at={"conc": 5})


def test_held_fixed_colours_say_when_they_are_only_the_nearest():
    (panel,) = slopewise.fit("y ~ x + z", mixed_table()).plot("held-fixed").panels
    assert all(" nearest to " in name for name in panel.groups)
