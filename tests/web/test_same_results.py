"""The page, the command that it shows and the Python that it shows all give one result."""

import html
import json
import re
import runpy
import shlex

import pytest
from helpers import EXAMPLES, run_json

from slopewise.teaching.datasets import ANSCOMBE

CASES = [
    ("trees.csv", {"formula": "log(volume) ~ diameter + height", "without": "3,7-9"}),
    (
        "study.csv",
        {"units": {"hours": "h"}, "level": "0.9", "weights": "1/hours", "ask": "2*hours"},
    ),
    ("penguins.csv", {"formula": "bill_depth ~ bill_length", "by": "species", "missing": "-9\n?"}),
    ("formaldehyde.csv", {"calibrate": "yes", "readings": "A\t0.3\nA=0.31\n0.5"}),
]


def shown(page, name):
    return html.unescape(re.search(rf'<pre id="{name}">(.*?)</pre>', page, re.S)[1])


@pytest.mark.parametrize(("file", "choices"), CASES)
def test_the_json_is_the_commands_and_pythons(file, choices, server, monkeypatch, write):
    table = server.upload((EXAMPLES / file).read_bytes(), file)
    ours = server.job("download", table, choices, file="result.json")
    page = server.job("result", table, choices)["html"]
    assert ours == run_json(*shlex.split(shown(page, "command"))[1:], cwd=EXAMPLES)
    monkeypatch.chdir(EXAMPLES)
    result = runpy.run_path(write(shown(page, "python"), "shown.py"))["result"]
    assert ours == json.loads(json.dumps(result.to_dict()))


def test_a_live_verdict_keeps_the_rows_numbers(server):
    pairs = enumerate(zip(*ANSCOMBE["III"].values(), strict=True), 1)
    points = [{"row": n, "x": x, "y": y, "weight": 1, "count": 1} for n, (x, y) in pairs]

    def verdict(chosen):
        asked = json.dumps({"x": "a", "y": "b", "points": chosen})
        return json.loads(server.ask("/verdict", asked)[1])

    assert "row 3 " in verdict(points[1:])["sentence"]
    added = [*points[:2], *points[3:], points[2] | {"row": None}]
    assert "row 12 (a new point)" in verdict(added)["sentence"]
    assert verdict(points[:2])["level"] == "unknown"


def test_the_command_runs_for_names_that_look_like_formulas(server, write):
    path = write("A260/A280,% yield\n1,2\n2,3\n3,5\n4,6\n")
    table = server.upload(path.read_bytes())
    page = server.job("result", table, {"formula": server.job("columns", table, {})["formula"]})
    document = run_json(*shlex.split(shown(page["html"], "command"))[1:], cwd=path.parent)
    assert document["coefficients"][1]["estimate"] == pytest.approx(1.4)


def test_pasted_readings_are_replicates_after_a_name_and_a_question_without_one(server):
    table = server.upload((EXAMPLES / "formaldehyde.csv").read_bytes())

    def calibrated(readings):
        return server.job("result", table, {"calibrate": "yes", "readings": readings})

    assert "--reading A=0.3 --reading A=0.4" in shown(calibrated("A\t0.3\t0.4")["html"], "command")
    assert "name or a replicate" in calibrated("0.3\t0.4")["error"]
