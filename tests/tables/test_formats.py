"""Workbooks, folders, Arrow categories, JSON and the files of statistics programs."""

import datetime
import json
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import statsmodels.formula.api as smf
from odf import style
from pyarrow import ipc

import slopewise

LEVELS = ["mid", "low", "high"]


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x, code = rng.normal(size=36), np.arange(36) // 12
    y = 2 * x + code + rng.normal(size=36)
    return pd.DataFrame({"g": np.array(["low", "mid", "high"])[code], "x": x, "y": y})


def estimates(fit):
    return fit.terms()["estimate"].to_list()


def names(fit):
    return fit.terms()["term"].to_list()


def agrees(data, formula, frame, **options):
    fit = slopewise.fit(formula, data, **options)
    assert sorted(estimates(fit)) == pytest.approx(sorted(smf.ols(formula, frame).fit().params))
    assert fit.to_dict()["rows"]["used"] == len(frame)
    return fit


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        for row in [list(table), *table.to_numpy().tolist()]:
            sheet.append(row)
    return book


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state, frame, tmp_path):
    old = frame.assign(y=-frame.y, z=frame.x)
    book = workbook(old=old, new=frame)
    book["old"].sheet_state, book.active = state, 1
    book.save(path := tmp_path / "book.xlsx")
    agrees(path, "y ~ x", frame)
    agrees(path, "y ~ x", old, sheet="old")
    with pytest.raises(slopewise.DataError, match=r'hidden sheet "old".*--sheet "old"'):
        slopewise.fit("y ~ z", path)


def test_a_hidden_ods_sheet(frame, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.ods", engine="odf") as writer:
        frame.assign(y=-frame.y).to_excel(writer, sheet_name="old")
        frame.to_excel(writer, sheet_name="new")
        hidden = style.Style(name="hidden", family="table")
        hidden.addElement(style.TableProperties(display="false"))
        writer.book.automaticstyles.addElement(hidden)
        writer.sheets["old"].setAttribute("stylename", hidden)
    agrees(path, "y ~ x", frame)


def test_far_off_formatting(frame, tmp_path):
    book = workbook(data=frame)
    book["data"]["XFD1048576"].number_format = "0.00"
    book.save(path := tmp_path / "book.xlsx")
    agrees(path, "y ~ x", frame)


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_merged_cells_fill_their_range(engine, frame, tmp_path):
    with open(path := tmp_path / "book", "wb") as stream:
        frame.set_index(["g", "x"]).to_excel(stream, engine=engine)
    assert "merged" in " ".join(agrees(path, "y ~ x + g", frame).notes)


def test_merged_titles_and_footnotes_stay_single(frame, tmp_path):
    frame.loc[0, "y"] = frame.x[0]
    book = workbook(data=frame)
    sheet = book["data"]
    sheet.insert_rows(1, 2)
    sheet["A1"], sheet["A41"], sheet["C4"] = "Trial 4", "Source: our own trial", None
    for cells in ("A1:C2", "A41:C43", "B4:C4"):
        sheet.merge_cells(cells)
    book.save(path := tmp_path / "book.xlsx")
    agrees(path, "y ~ x", frame)


@pytest.mark.parametrize("pattern", ["", "*", "**", "**.parquet", "**/*.parquet"])
def test_partitions_are_columns(pattern, frame, tmp_path):
    frame = frame.assign(year=2020 + np.arange(36) % 4, g=frame.g + " / é")
    frame.to_parquet(tmp_path, partition_cols=["year", "g"])
    (tmp_path / "_SUCCESS").touch()
    agrees(tmp_path / pattern, "y ~ x + year + g", frame)
    assert len(names(slopewise.fit("y ~ .", tmp_path / pattern))) == 5
    agrees(tmp_path / pattern, "year ~ g", frame, checks=False)


def test_a_null_partition_is_missing(frame, tmp_path):
    table = pl.from_pandas(frame).with_columns(k=pl.Series([1, 2, None] * 12))
    for value, part in table.group_by("k"):
        folder = tmp_path / f"k={value[0] or '__HIVE_DEFAULT_PARTITION__'}"
        folder.mkdir()
        part.drop("k").write_parquet(folder / "000000_0")
    agrees(tmp_path, "y ~ x + k", table.drop_nulls().to_pandas())


def test_nested_files_are_read_or_named(frame, tmp_path):
    (deep := tmp_path / "a" / "b").mkdir(parents=True)
    for folder, rows in ((tmp_path, frame[:20]), (deep, frame[20:])):
        rows.to_parquet(folder / "rows.parquet")
        rows.to_csv(folder / "rows.csv", index=False)
    assert "Left out 2 files" in " ".join(agrees(tmp_path, "y ~ x", frame).notes)
    agrees(tmp_path / "**" / "*.csv", "y ~ x", frame)
    agrees(tmp_path / "**", "y ~ x", pd.concat([frame, frame]))
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(slopewise.DataError, match="Delta"):
        slopewise.fit("y ~ x", tmp_path)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("form", ["parquet", "file", "stream", "table"])
def test_a_category_keeps_its_order_and_an_index_is_no_feature(form, ordered, frame, tmp_path):
    frame["g"] = pd.Categorical(frame.g, LEVELS, ordered)
    table = pa.Table.from_pandas(frame.sample(frac=1, random_state=0))
    data = table if form == "table" else tmp_path / "data"
    if form == "parquet":
        table.to_pandas().to_parquet(data, row_group_size=7)
    elif form != "table":
        with getattr(ipc, f"new_{form}")(data, table.schema) as writer:
            writer.write_table(table, 7)
    assert names(slopewise.fit("y ~ .", data)) == ["Intercept", "g[low]", "g[high]", "x"]


def test_a_lost_order_is_said(frame, tmp_path, monkeypatch):
    frame.assign(g=pd.Categorical(frame.g, LEVELS)).to_parquet(path := tmp_path / "d.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "install pyarrow" in " ".join(slopewise.fit("y ~ g", path).notes)


def test_the_files_behind_a_lazy_frame_are_not_replaced(frame, tmp_path):
    paths = [tmp_path / f"{n}.csv" for n in range(6)]
    for path in paths:
        frame.to_csv(path, index=False)
    query = pl.concat([pl.scan_csv(paths[:5]).filter(pl.col("x") > 0), pl.scan_csv(paths[5])])
    fit = slopewise.fit("y ~ x", query)
    for path in paths:
        with pytest.raises(slopewise.OutputError, match="is an input"):
            fit.save(path)


@pytest.mark.parametrize("as_lines", [True, False])
def test_json_with_nan(as_lines, frame, write):
    frame.loc[[0, 30], "x"], frame["g"] = np.nan, frame.g.replace("low", "a NaN b")
    records = frame.to_dict("records")
    text = "\n".join(map(json.dumps, records)) if as_lines else json.dumps(records)
    agrees(write(text), "y ~ x + g", frame.dropna())
    with pytest.raises(slopewise.DataError, match="infinite"):
        slopewise.fit("y ~ x", write(text.replace(": NaN", ": -Infinity")))
    with pytest.raises(slopewise.DataError, match=f"line {36 if as_lines else 1} is not JSON"):
        slopewise.fit("y ~ x", write(text[:-9]))


@pytest.mark.parametrize("writer", ["write_dta", "write_sav"])
def test_labels(writer, frame, tmp_path):
    coded = frame.assign(g=frame.g.map(LEVELS.index), age=[*range(20, 55), 99])
    coded["day"] = [datetime.date(2024, 1, 1) + datetime.timedelta(n) for n in range(36)]
    getattr(pyreadstat, writer)(
        coded,
        path := tmp_path / "survey",
        column_labels={"x": "Dose given"},
        variable_value_labels={"g": dict(enumerate(LEVELS)), "age": {99: "refused"}},
    )
    fit = slopewise.fit("y ~ x + g", path)
    assert names(fit) == ["Intercept", "x", "g[low]", "g[high]"]
    assert estimates(fit)[2:] == pytest.approx(smf.ols("y ~ C(g) + x", coded).fit().params[1:3])
    assert 'x is "Dose given"' in " ".join(fit.notes)
    agrees(path, "g_code ~ x", coded.assign(g_code=coded.g))
    agrees(path, "y ~ day", coded.assign(day=range(36)))
    assert "g_code" not in names(slopewise.fit("y ~ .", path))
    notes = " ".join(slopewise.fit("y ~ age", path).notes)
    assert '99 is "refused"' in notes and "--missing=99" in notes
    agrees(path, "y ~ age", coded[:-1], missing="99")


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_as_pandas_writes_it(version, frame, tmp_path):
    frame["g"] = pd.Categorical(frame.g, LEVELS)
    frame.to_stata(path := tmp_path / "d.dta", version=version, write_index=False)
    agrees(path, "y ~ x + g", frame)


def test_declared_missing_values_and_repeated_labels(frame, tmp_path):
    coded = frame.assign(g=frame.g.map(LEVELS.index), x=[-9, *frame.x[1:]])
    labels = {"g": {0: "a", 1: "b", 2: "b"}}
    path = tmp_path / "d.sav"
    pyreadstat.write_sav(coded, path, missing_ranges={"x": [-9]}, variable_value_labels=labels)
    assert names(agrees(path, "y ~ x + g", coded[1:].astype({"g": str})))[2] == "g[b (1)]"


def test_sas_transport_cut_short_or_without_its_reader(frame, tmp_path, write, monkeypatch):
    pyreadstat.write_xport(frame, path := tmp_path / "d.xpt")
    agrees(path, "y ~ x + g", frame)
    with pytest.raises(slopewise.DataError, match="as a SAS file"):
        slopewise.fit("y ~ x", write(path.read_bytes()[:200]))
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(slopewise.DataError, match="pip install pyreadstat"):
        slopewise.fit("y ~ x", path)
