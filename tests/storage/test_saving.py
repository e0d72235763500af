"""Saved models are the same model, give no row away, and open in every later release."""

import json
import re

import numpy as np
import pytest
from helpers import ROOT, assert_same, estimates, finding, mixed_table

import slopewise
from slopewise.teaching.datasets import ANSCOMBE

FIXTURES = ROOT / "tests" / "fixtures"
FORMAT_1 = FIXTURES / "format1" / "mixed.json"
RELEASED = json.loads((FIXTURES / "format1.expected.json").read_text(encoding="utf-8"))


def reloaded(fit, folder):
    fit.save(folder / "m.json")
    return slopewise.load(folder / "m.json")


def numbers_in(node):
    if isinstance(node, dict | list):
        return [
            n for v in (node.values() if isinstance(node, dict) else node) for n in numbers_in(v)
        ]
    return [node] if isinstance(node, float) else []


@pytest.mark.parametrize(
    "formula", ["log(y) ~ x * g + I(1/z)", "y ~ C(n) + x^2", "y ~ x + z + I(x + z)"]
)
def test_a_saved_model_is_the_same_model(formula, tmp_path):
    data = mixed_table(rows=200) | {"n": np.arange(200) % 12}
    data["y"] = (
        data["y"] + (data["x"] * np.random.default_rng(1).normal(size=200)) + 90 * (data["n"] == 99)
    )
    fit = slopewise.fit(formula, data, weights="1/x", units={"y": "m"}).convert(y="cm")
    fit.save(tmp_path / "m.json")
    loaded = slopewise.load(tmp_path / "m.json")
    assert loaded.predict(data).to_dict() == fit.predict(data).to_dict()
    assert_same(loaded.to_dict(), fit.to_dict(), skip=("most_influential", "undefined"))
    assert loaded.most_influential.row == fit.most_influential.row
    assert estimates(loaded.convert(y="m")) == pytest.approx(estimates(fit.convert(y="m")))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"rows": ', '"rows": 1', 1), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer"),
        (lambda text: '{"a": ' + "[" * 100_000, "damaged"),
        (lambda text: "x,y\n1,2", "not a saved model"),
    ],
)
def test_a_bad_model_file(damage, message, write):
    with pytest.raises(slopewise.ModelFileError, match=message):
        slopewise.load(write(damage(FORMAT_1.read_text()), "m.json"))


def test_shared_files_name_no_folders(write, tmp_path):
    rows = "".join(f"{x},{y}\n" for x, y in zip(*ANSCOMBE["III"].values(), strict=True))
    fit = slopewise.fit("y ~ x", write("x,y\n" + rows))
    fit.save(tmp_path / "m.json")
    fit.report(tmp_path / "r.html")
    for name in ("m.json", "r.html"):
        assert "data.csv" in (text := (tmp_path / name).read_text())
        assert tmp_path.name not in text


def assert_predicts(fit, expected):
    rows = fit.predict(expected["at"]).to_dict()["predictions"]
    assert_same(rows, [row | {"reason": None} for row in expected["predictions"]])


@pytest.mark.parametrize("name", RELEASED)
def test_format_1_opens_whole(name):
    fit, expected = slopewise.load(FIXTURES / "format1" / f"{name}.json"), RELEASED[name]
    document = fit.to_dict()
    for coefficient in document["coefficients"]:
        coefficient["std_error"] = coefficient.pop("classical_std_error")
    assert document.pop("chi_square") is None
    assert document.pop("cluster") is document.pop("within_r_squared") is None
    assert document.pop("remedy") is None
    assert document.pop("level") == 0.95
    assert document.pop("answers") == []
    assert document.pop("means") == document.pop("differences") == []
    assert len(document.pop("joint_tests")) == len(fit.joint_tests)
    assert document.pop("wald_f") == fit.wald_f
    for added in ("classical_std_error", "cluster", "within_r_squared", "wald_f"):
        document["undefined"].pop(added, None)
    newer = {"season", "clustering", "temperature-scale", "long-tail"}
    newer |= {"no-intercept", "wrong-tool", "pile", "lost-rows", "missing-code", "error-bars"}
    document["unchecked"] = [each for each in document["unchecked"] if each["kind"] not in newer]
    document["notes"] = [note for note in document["notes"] if "only relative" not in note]
    # Sentences are worded and rounded on opening; a finding's own words come from the file.
    assert_same(document, expected["fit"], skip=("sentence", "r_squared_sentence"))
    for ours, theirs in zip(document["findings"], expected["fit"]["findings"], strict=True):
        assert re.sub(r"[\d.]+", "", ours["sentence"]) == re.sub(r"[\d.]+", "", theirs["sentence"])
    assert_predicts(fit, expected)


@pytest.mark.parametrize("name", RELEASED)
def test_format_1_saved_again_predicts_alike_and_names_no_one(name, tmp_path):
    old, at = slopewise.load(FIXTURES / "format1" / f"{name}.json"), RELEASED[name]["at"]
    new = reloaded(old, tmp_path)
    assert [c.interval for c in new.coefficients] == [c.interval for c in old.coefficients]
    assert new.predict(at).to_frame().equals(old.predict(at).to_frame())
    assert [(f.kind, f.rows) for f in new.findings] == [(f.kind, f.rows) for f in old.findings]
    assert "sample-" not in (tmp_path / "m.json").read_text()


def test_a_relation_follows_a_conversion(tmp_path):
    old = slopewise.load(FIXTURES / "format1" / "redundant.json")
    rng = np.random.default_rng(0)
    x, z, y = rng.normal(size=(3, 30))
    new = slopewise.fit("y ~ x + z + total", {"y": y, "x (h)": x, "z": z, "total": x + z})
    for fit in (old, new, reloaded(new, tmp_path)):
        assert "total = x + z." in finding(fit, "collinearity").sentence
        converted = finding(fit.convert(x="min"), "collinearity")
        assert "total = 0.0166667 × x + z." in converted.sentence


@pytest.mark.parametrize("kind", ["outlier", "leverage"])
def test_a_saved_model_gives_no_row_away(kind, tmp_path):
    data = mixed_table(rows=40) | {"patient": [f"patient-{n}" for n in range(40)]}
    data["x"][7] = 150 if kind == "leverage" else 5.4321
    data["y"][7] += 60
    fit = slopewise.fit("y ~ x + z", data)
    assert "patient-7" in finding(fit, kind).sentence
    loaded, text = reloaded(fit, tmp_path), (tmp_path / "m.json").read_text()
    assert "patient-" not in text
    assert (loaded.coefficients[1].robust_std_error is None) == (kind == "outlier")
    found = finding(loaded, kind)
    assert found.rows == found.remedy.without_rows == (8,)
    assert found.remedy.command == finding(fit, kind).remedy.command
    # With the fit's cross-products, the coefficients without a row would solve for that row.
    assert set(found.remedy.estimates) == set(loaded.most_influential.estimates) == {None}
    assert text.count('"root"') == 1 + sum(bool(f.remedy and not f.rows) for f in fit.findings)
    row, without = fit.rows().row(7, named=True), fit.refit(kind)
    held_out = row["observed"] - without.predict(data).estimates[7]
    secrets = [row["residual"], held_out, row["cooks_distance"], data["z"][7], *estimates(without)]
    held = np.abs(numbers_in(json.loads(text)))
    assert not np.isclose(held[:, None], np.abs(secrets), rtol=1e-6, atol=0).any()


def test_a_field_that_a_file_lacks_takes_its_default(tmp_path):
    from slopewise.storage.format2 import CONTENT

    fit = reloaded(slopewise.fit("y ~ x", ANSCOMBE["II"]), tmp_path)
    content = json.loads((tmp_path / "m.json").read_text())["content"]
    del content["setting"]["notes"], content["quoted"]["pinned"]
    assert CONTENT.read(content).coefficients == fit.coefficients


@pytest.mark.parametrize("name", ["panel", "season"])
def test_format_2_opens_whole(name):
    fit = slopewise.load(FIXTURES / "format2" / f"{name}.json")
    expected = json.loads((FIXTURES / "format2.expected.json").read_text(encoding="utf-8"))[name]
    assert_same(fit.to_dict()["coefficients"], expected["coefficients"])
    assert [found.sentence for found in fit.findings] == expected["findings"]
    assert_predicts(fit, expected)
