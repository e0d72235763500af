"""New rows are read as the fitted ones were."""

import gzip

import numpy as np
import openpyxl
import polars as pl
import pytest
from helpers import estimates

import slopewise

ROWS = 24
SPELLINGS = {
    "plain": (lambda v: f"{v / 8}", {}),
    "comma": (lambda v: f"{v / 8}".replace(".", ","), {}),
    "thousands": (lambda v: f"{v * 60:,}".replace(",", "."), {"decimal": ","}),
    "percent": (lambda v: f"{v}%", {}),
    "money": (lambda v: f"${v * 60:,}.50", {}),
    "code": (lambda v: str(v if v % 9 else -999), {"missing": -999}),
    "bound": (lambda v: str(v if v % 9 else "<LOD"), {"missing": "<LOD"}),
}


def table(spell):
    rng = np.random.default_rng(3)
    x, place = rng.permutation(ROWS) + 5, np.arange(ROWS)
    columns = {"x": [spell(int(v)) for v in x], "flag": place % 2 == 0}
    columns["lot"] = [("7", "007", "1.10")[n % 3] for n in place]
    return pl.DataFrame(columns | {"y": 3 * x + rng.integers(0, 9, ROWS)})


def to_sheet(frame, path):
    book = openpyxl.Workbook()
    for row in [frame.columns, *frame.rows()]:
        book.active.append(row)
    book.save(path)


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda frame, path: frame.write_csv(path, separator="\t"),
    "txt": lambda frame, path: frame.write_csv(path, separator=";"),
    "gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "jsonl": pl.DataFrame.write_ndjson,
    "json": pl.DataFrame.write_json,
    "xlsx": to_sheet,
}
FRAMES = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "table": pl.DataFrame.to_arrow,
    "records": pl.DataFrame.to_dicts,
}


def stored(frame, kind, tmp_path):
    if kind in FRAMES:
        return FRAMES[kind](frame)
    WRITERS[kind](frame, tmp_path / f"t.{kind}")
    return tmp_path / f"t.{kind}"


def reloaded(fit, tmp_path):
    fit.save(tmp_path / "model.json")
    return slopewise.load(tmp_path / "model.json")


def predicted(fit, data):
    return np.array([row.estimate for row in fit.predict(data)], float)


@pytest.mark.parametrize("kind", [*WRITERS, *FRAMES])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_model_predicts_its_own_rows(tmp_path, kind, spelling):
    spell, options = SPELLINGS[spelling]
    frame = table(spell)
    data = stored(frame, kind, tmp_path)
    fit = slopewise.fit("y ~ x + flag + C(lot)", data, checks=False, **options)
    x, place = table(str)["x"].cast(pl.Float64).to_numpy(), np.arange(ROWS)
    used = x % 9 > 0 if "missing" in options else place >= 0
    design = np.column_stack([x, place % 2, np.eye(3)[place % 3]])
    truth = design @ np.linalg.lstsq(design[used], frame["y"].to_numpy()[used])[0]
    truth[~used] = np.nan
    model = reloaded(fit, tmp_path)
    assert predicted(model, data) == pytest.approx(truth, nan_ok=True)
    # Rows that show less than the whole file did, and from another reader.
    for other in ("tsv", "polars"):
        few = stored(frame[1:3], other, tmp_path)
        assert predicted(model, few) == pytest.approx(truth[1:3], nan_ok=True)


MASSES = {"mass (kg)": [1.0, 2, 3, 5], "y": [2.0, 4, 6, 10]}


def test_other_units_are_converted():
    fit = slopewise.fit("y ~ mass", MASSES)
    for rows in ({"mass (g)": [2500]}, {"mass": "2500 g"}, {"mass": 2.5}):
        assert predicted(fit, rows) == pytest.approx([5])
    assert "converted to kg" in " ".join(fit.predict({"mass (g)": [2500]}).notes)
    with pytest.raises(slopewise.UnitError, match="Give it in kg"):
        fit.predict({"mass (s)": [1]})


@pytest.mark.parametrize("units", [None, {"mass": "lb"}])
@pytest.mark.parametrize("wanted", ["g", "sacks*4"])
def test_a_converted_model_predicts_its_own_rows(tmp_path, units, wanted):
    fit = slopewise.fit("y ~ mass", MASSES, units=units, convert={"mass": wanted})
    assert predicted(reloaded(fit, tmp_path), MASSES) == pytest.approx(MASSES["y"])


def test_a_percent_is_not_taken_for_a_share():
    fit = slopewise.fit("y ~ x", {"x": [0.1, 0.2, 0.4], "y": [1, 2, 4]})
    with pytest.raises(slopewise.UnitError, match="shares"):
        fit.predict({"x": "30%"})


def test_a_level_typed_as_a_number_finds_its_spelling(tmp_path):
    (tmp_path / "t.csv").write_text("dose,y\n0.50,1\n0.50,3\n1.00,5\n1.00,7\n")
    fit = slopewise.fit("y ~ C(dose)", tmp_path / "t.csv")
    assert predicted(fit, {"dose": [0.5, 1]}) == pytest.approx([2, 6])
    assert np.isnan(predicted(fit, {"dose": "001"})).all()


@pytest.mark.parametrize(
    "formula", ["y ~ time", "y ~ season(time, 1)", "y ~ time + season(time, 1)"]
)
def test_a_typed_number_needs_no_note(formula):
    time = 1950 + np.arange(40) / 4
    fit = slopewise.fit(formula, {"time": time, "y": np.sin(time * 6) + time}, weights="time")
    assert estimates(fit)
    assert not any("read as" in note for note in fit.predict({"time": "1950.5"}).notes)
