import csv
import io

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import EXAMPLES, mixed_table, run, run_json

import slopewise

PANEL, STUDY = EXAMPLES / "fatalities.csv", EXAMPLES / "study.csv"


def rows_of(table):
    return {row[0]: row[1:] for row in table.to_dict()["cells"]}


def test_a_panels_cells_are_those_of_statsmodels():
    formulas = ["deaths ~ beertax", "deaths ~ beertax | state + year"]
    table = slopewise.table(formulas, PANEL, cluster="state", errors="CR1", stars=True)
    data = pd.read_csv(PANEL).set_axis(["state", "year", "y", "x"], axis=1)
    groups = {"groups": pd.factorize(data.state)[0]}
    pooled = smf.ols("y ~ x", data).fit(cov_type="cluster", cov_kwds=groups)
    both, levels = (smf.ols(f"y ~ {x} C(state) + C(year)", data).fit() for x in ("x +", ""))
    rows = rows_of(table)
    assert rows["beertax ($)"] == [f"{pooled.params.x:.3f}**", f"{both.params.x:.3f}"]
    assert table.grid.rows[2][1] == f"({pooled.bse.x:.3f})"
    assert rows["Within R²"] == ["", f"{1 - both.ssr / levels.ssr:.3f}"]
    assert rows["state effects"] == ["no", "yes"]
    assert (rows["Errors"], rows["N"]) == (["CR1 by state"] * 2, ["336"] * 2)


def test_saved_models_join_formulas_with_other_targets_and_rows(tmp_path):
    slopewise.fit("deaths ~ beertax", PANEL, without="1-6").save(saved := tmp_path / "m.json")
    cells = run_json("table", STUDY, "score ~ hours", saved, "-o", tmp_path / "t.md")["cells"]
    assert ["Rows dropped", "", "6"] in cells
    assert cells[1][2] == "deaths (per 10k)"
    assert (tmp_path / "t.md").read_text().startswith("|  | Model 1 | Model 2 |")
    assert run("table", saved, "--cluster", "state").returncode == 2
    assert run("table", saved, "-o", tmp_path / "t.docx").returncode == 2


def test_terms_share_a_row_only_if_they_mean_the_same():
    data = mixed_table() | {"g": list("abcd") * 20}
    fit = slopewise.fit("y ~ x + g", data, units={"x": "m"}, checks=False)
    other = slopewise.fit("y ~ x + g", data | {"g": list("bcde") * 20}, checks=False)
    rows = rows_of(slopewise.table([fit, fit.convert(x="cm"), other]))
    assert {"x (m)", "x (cm)", "x", "g[c] vs a", "g[c] vs b"} <= rows.keys()


def test_comparisons_and_groups_give_a_column_each():
    data = mixed_table() | {"g": list("ab") * 40}
    ranking = slopewise.compare(["y ~ x", "y ~ x + z"], data)
    assert ranking.table().to_csv() == slopewise.table(ranking).to_csv()
    assert list(slopewise.table("y ~ x", data, by="g").models) == ["a", "b"]


@pytest.mark.parametrize(
    ("form", "escaped"),
    [
        ("markdown", r"=\<b\>\|50%\_\&"),
        ("latex", r"=\textless{}b\textgreater{}\textbar{}50\%\_\&"),
        ("html", "=&lt;b&gt;|50%_&amp;"),
        ("csv", "'=<b>|50%_&"),
    ],
)
def test_users_text_stays_text(form, escaped):
    name, data = "=<b>|50%_&", mixed_table()
    fit = slopewise.fit(f"y ~ `{name}`", {"y": data["y"], name: data["x"]}, checks=False)
    text = getattr(slopewise.table({name: fit}), f"to_{form}")()
    assert text.count(escaped) == 3  # The heading, the term and the note.


def test_a_spreadsheet_gets_numbers_and_no_negative_errors():
    table = slopewise.table("y ~ x", {"x": [1, 2, 3, 4], "y": [9, 7, 6, 3]})
    rows = list(csv.reader(io.StringIO(table.to_csv())))
    assert (float(rows[2][1]), rows[3][1]) == (-1.9, "[0.265]")
