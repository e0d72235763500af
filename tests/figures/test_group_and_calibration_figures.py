"""Groups share their axes, and a calibration's figure holds its unknowns and limits."""

import numpy as np
import pytest
from helpers import EXAMPLES, mixed_table
from real_tables import table

import slopewise


def test_simpsons_paradox_leads_with_the_pooled_line():
    groups = slopewise.fit("bill_depth ~ bill_length", EXAMPLES / "penguins.csv", by="species")
    together, *alone = groups.plot().panels
    slopes = {line.name: np.polyfit(line.x, line.y, 1)[0] for line in together.lines}
    expected = {name: groups[name].coefficients[1].estimate for name in groups}
    assert slopes == pytest.approx(expected | {"all rows pooled": groups.slopes[0].pooled})
    assert together.groups.count("Chinstrap") == 68
    assert len(alone) == 3
    assert len({(panel.across.limits, panel.up.limits) for panel in alone}) == 1
    assert alone[0].across.limits[1] > 59.6


def test_groups_that_are_not_drawn_are_counted():
    groups = slopewise.fit("y ~ x", mixed_table(levels=14), by="g", checks=False)
    panels = groups.plot().panels
    assert len(panels) == 12
    assert "12 of 14 groups" in panels[0].caption


def test_a_calibration_leads_with_its_unknowns_and_limits(tmp_path):
    fit = slopewise.fit("density ~ carbohydrate", EXAMPLES / "formaldehyde.csv")
    calibration = fit.calibrate(unknowns=EXAMPLES / "unknowns.csv")
    panel = calibration.plot().panels[0]
    for mark, unknown in zip(panel.marks, calibration.unknowns, strict=True):
        assert mark.y == pytest.approx(unknown.reading)
        found = np.array([mark.x, *mark.x_interval]) * unknown.dilution
        assert found == pytest.approx([unknown.estimate, *unknown.interval])
    guides = {line.name.split()[0]: line.x for line in panel.lines if line.role == "guide"}
    assert guides["LOD"][0] == calibration.detection_limit
    assert guides["LOQ"][0] == calibration.quantification_limit
    assert guides["working"].tolist() == [0.1, 0.9]

    calibration.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "LOD 0.0326" in page.split("<svg")[1]


def test_a_saved_calibration_on_a_logarithm_is_drawn_without_its_rows(tmp_path):
    standards = {"copies": [10, 100, 1e3, 1e4, 1e5], "Ct": [35.1, 31.6, 28.4, 25, 21.8]}
    slopewise.fit("Ct ~ log10(copies)", standards).save(tmp_path / "model.json")
    calibration = slopewise.load(tmp_path / "model.json").calibrate(30)
    (panel,) = calibration.plot().panels
    assert panel.across.log
    assert panel.marks[0].x == pytest.approx(calibration.unknowns[0].estimate)


def test_slopes_that_differ_are_given_as_a_range_and_drawn_within_the_data():
    chicks = table("datasets", "ChickWeight")
    together, *alone = slopewise.fit("weight ~ Time", chicks, by="Diet", checks=False).plot().panels
    assert together.title.endswith("from 6.84 to 11.4 within a Diet")
    assert (
        set(together.groups)
        == {n.name for n in together.lines[:4]}
        == {f"Diet {n}" for n in "1234"}
    )
    assert {(panel.lines[0].x[0], panel.lines[0].x[-1]) for panel in alone} == {(0, 21)}
