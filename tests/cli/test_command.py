import gzip
import os
import re
import signal
import subprocess
import sys
import time

import pytest
from helpers import EXAMPLES, run, run_json

import slopewise

STUDY, TREES = EXAMPLES / "study.csv", EXAMPLES / "trees.csv"
COMMAND = [sys.executable, "-m", "slopewise"]


def test_the_command_prints_what_python_prints():
    fit = slopewise.fit("volume ~ diameter", str(TREES))
    assert run("fit", TREES, "volume ~ diameter").stdout == f"{fit}\n"
    assert run_json("fit", TREES, "volume ~ diameter") == fit.to_dict()


def test_standard_input_and_no_formula():
    assert "score is fitted on hours" in run("fit", "-", input=STUDY.read_text()).stdout
    assert "diameter (in) (number)" in run("fit", TREES).stderr


def test_the_demo_works_anywhere(tmp_path):
    verdicts = [group["verdict"]["sentence"] for group in run_json("demo", cwd=tmp_path)["groups"]]
    assert len(set(verdicts)) == 4


def test_exit_statuses():
    assert run("fit", TREES, "volume ~ diameter", "--strict").returncode == 1
    assert run("fit", STUDY, "--strict").returncode == 0
    assert run("--version").stdout == f"slopewise {slopewise.__version__}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "nowhere.csv", "y ~ x"],
        ["fit", STUDY, "score ~"],
        ["fit", STUDY, "score", "~", "hours"],
        ["fit", STUDY, "--unit", "hours"],
        ["fit", STUDY, "--plot", "figure.gif"],
        ["fit", STUDY, "--save", "no/such/folder.json"],
        ["predict", STUDY, "--at", "hours=1"],
        ["compare", STUDY, "score ~ hours"],
        ["calibrate", STUDY, "--reading", "high"],
        ["explore", TREES, "volume ~ diameter + height"],
    ],
)
def test_bad_input_is_a_message_and_leaves_nothing(arguments, tmp_path):
    done = run(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("slopewise: ")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["~/data.csv", "link.csv", "hard.csv", "absent/../data.csv"])
def test_an_input_is_never_overwritten(name, write, tmp_path, monkeypatch):
    data = write(STUDY.read_text())
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.csv").symlink_to(data)
    (tmp_path / "hard.csv").hardlink_to(data)
    assert run("fit", "~/data.csv", f"--rows={name}").returncode == 2
    assert run("work", "dat*.csv", f"--output={name}").returncode == 2
    fit = slopewise.fit(None, "data.csv")
    for writer in (fit.save, fit.report, fit.write_rows, fit.predict({"hours": 3}).write_rows):
        with pytest.raises(slopewise.OutputError, match="is an input"):
            writer(name)
    assert data.read_text() == STUDY.read_text()


def test_every_file_read_is_an_input_from_any_folder(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, other = (write(STUDY.read_text(), name) for name in ("data.csv", "other.csv"))
    fit = slopewise.fit(None, "data.csv")
    fit.save("m.json")
    attempts = [
        (fit.convert(hours="min").write_rows, data),
        (fit.calibrate(unknowns="other.csv").write_rows, other),
        (slopewise.compare(["score ~ hours", "score ~ 1"], data, test="other.csv").report, other),
        (slopewise.load("m.json").report, tmp_path / "m.json"),
    ]
    monkeypatch.chdir(tmp_path.parent)
    for writer, path in attempts:
        with pytest.raises(slopewise.OutputError, match="is an input"):
            writer(path)


def test_control_characters_do_not_reach_the_terminal(write):
    rows = "".join(f"\x1b[2J[bold]{n % 2},{n},{n * n % 7}\n" for n in range(9))
    data = write("g,x (\x1b]0;hi\x07),y\n" + rows)
    for done in (run("fit", data, "y ~ x + g"), run("fit", data, "g ~ x")):
        assert "[bold]" in done.stdout + done.stderr
        assert not set("\x1b\x07") & set(done.stdout + done.stderr)


def test_a_closed_pipe_is_quiet():
    read, written = os.pipe()
    os.close(read)
    done = subprocess.run([*COMMAND, "fit", STUDY], stdout=written, stderr=subprocess.PIPE)
    os.close(written)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_interrupt_is_quiet_and_removes_temporary_files(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "fit", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"x,y\n" + b"1,2\n" * 600_000)
        process.stdin.flush()
        (copy,) = tmp_path.iterdir()
        assert copy.stat().st_mode & 0o077 == 0
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")
    assert not list(tmp_path.iterdir())


def test_a_failure_removes_temporary_files(write, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    done = run(
        "fit", write(gzip.compress(b"x,y\n1,2\n1,3\n")), env=os.environ | {"TMPDIR": str(scratch)}
    )
    assert done.returncode == 2
    assert not list(scratch.iterdir())


def test_shell_completion():
    asking = {
        "_SLOPEWISE_COMPLETE": "complete_bash",
        "COMP_WORDS": "slopewise cal",
        "COMP_CWORD": "1",
    }
    assert run(env=os.environ | asking).stdout.split() == ["calibrate"]


def test_a_saved_model_is_restated(tmp_path):
    run_json("fit", STUDY, "--save", tmp_path / "m.json")
    slope = run_json("fit", tmp_path / "m.json", "--convert", "hours=min")["coefficients"][1]
    assert (slope["estimate"], slope["unit"]) == (pytest.approx(0.15), "points per min")
    assert run("fit", tmp_path / "m.json", "--without", "1").returncode == 2


def test_a_fit_loads_none_of_numpys_tools_for_developers(tmp_path):
    (path := tmp_path / "four.csv").write_text("x,y\n1,2\n2,3\n3,5\n4,4\n")
    arguments = [sys.executable, "-X", "importtime", "-m", "slopewise", "fit", path, "y ~ x"]
    imported = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "scipy.special" in imported
    assert not re.search(r"numpy\.(f2py|testing)", imported)
