import os
import subprocess
import sys

import pytest

CODE = """
import os, signal, sys, slopewise

numbers = {"x": [1, 2, 3, 4, 5, 7], "y": [2, 3, 5, 4, 7, 8], "g": [1, 2] * 3}
slopewise.fit("y ~ x", sys.argv[1] if sys.argv[2] == "file" else numbers)
jobs = [("y ~ x", numbers), ("y ~ x", sys.argv[1]), ("y ~ C(g)", numbers)]
jobs.append(("y ~ g", numbers | {"g": list("ababab")}))
if not os.fork():
    signal.alarm(60)
    for job in jobs:
        try:
            print(len(slopewise.fit(*job).coefficients), flush=True)
        except slopewise.DataError as error:
            print("spawn" if "spawn" in str(error) else error, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("parent", "expected"), [("file", "2 spawn spawn spawn"), ("numbers", "2 2 2 2")]
)
def test_a_forked_child_fits_or_says_why_not(parent, expected, write):
    path = write("x,y,g\n1,2,a\n2,3,b\n3,5,a\n4,4,b\n5,7,a\n")
    done = subprocess.run(
        [sys.executable, "-c", CODE, path, parent], capture_output=True, text=True
    )
    assert done.stdout.split() == expected.split(), done.stderr
