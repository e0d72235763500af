import shutil
import subprocess

import pytest

import slopewise
from slopewise.errors import DataError
from slopewise.formula.expressions import backticked, braced
from slopewise.formula.parser import parse_formula
from slopewise.shell import command, option

WORDS = ["y ~ {Body mass}", "<LOD", "3,7", "C:\\my data\\a.csv", "it's", "cost ($)", "#DIV/0!", "*"]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_reads_back_each_word():
    words = [*WORDS, "$x", 'a "b"', "a`b", "end\\"]
    line = command(["printf", "%s\\n", *words])
    assert subprocess.check_output(["bash", "-c", line], text=True).splitlines() == words


@pytest.mark.parametrize("word", WORDS)
def test_ordinary_text_gets_the_quotes_that_every_shell_knows(word):
    assert command([word]) == f'"{word}"'


def test_a_value_that_looks_like_an_option_is_joined_to_its_own():
    assert option("--missing", "-200") == "--missing=-200"
    assert command(["--missing", "--", "--missing", ""]) == '--missing=-- --missing=""'


@pytest.mark.parametrize("name", ["Body mass", "a}b", "{a}", "a`b", "2020", "x [kg]"])
def test_braces_quote_a_name_as_backticks_do(name):
    formula = f"y ~ log({backticked(name)})"
    assert parse_formula(braced(formula)) == parse_formula(formula)


def test_advice_quotes_names_and_cells():
    with pytest.raises(DataError, match=r'--missing "<LOD".*C\(\{my x\}\)'):
        slopewise.fit("y ~ {my x}", {"my x": ["1", "2", "3", "<LOD"], "y": [1, 2, 3, 5]})
