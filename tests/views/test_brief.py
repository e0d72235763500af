import pytest
from helpers import EXAMPLES, mixed_table, run
from real_tables import TABLES, random_fits, table

import slopewise


def flowing(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize("name", TABLES, ids="::".join)
def test_up_to_five_features_take_at_most_35_lines(name):
    for fit in random_fits(*name):
        text = str(fit)
        assert sum(max(1, -(-len(line) // 80)) for line in text.splitlines()) <= 35, text
        assert text.count("std error") == 1
        assert ("┤" in text) == fit.model.has_noise, text
        assert text.count("Refit: ") == (fit.remedy is not None)
        assert flowing(fit.verdict) in flowing(text)
        assert ("Dropped " in text) == bool(fit.model.totals.dropped.count)
        assert all(flowing(note) in flowing(text) for note in fit.setting.notes)
        assert ("Not checked" in text) == bool(fit.unchecked)
        closing = text.rpartition("More with --details")[2]
        assert all(found.kind in closing for found in fit.findings if found.level == "note")
        everything = flowing(fit.details())
        assert all(flowing(found.sentence) in everything for found in fit.findings)


def test_a_factor_of_many_levels_gets_one_line_unless_it_is_named():
    data = table("AER", "STAR")[["readk", "stark", "schoolidk"]]
    text = flowing(slopewise.fit("readk ~ C(schoolidk) + stark", data, checks=False))
    assert "Where stark is small rather than regular, readk is higher" in text
    assert "schoolidk has 79 levels" in text
    assert "schoolidk[" not in text
    named = slopewise.fit("readk ~ stark + C(schoolidk)", data, checks=False, focus="schoolidk")
    assert str(named).count("schoolidk[") == 78


def test_the_term_in_focus_is_read_first():
    assert (
        str(slopewise.fit("y ~ x + z", mixed_table(), focus="z")).split("\n- ")[1][:7] == "Where z"
    )


def test_details_are_the_same_by_option_keyword_and_method():
    arguments = "volume ~ diameter", str(EXAMPLES / "trees.csv")
    fit = slopewise.fit(*arguments)
    assert "Equation" not in str(fit)
    assert "Equation" in fit.details()
    assert str(slopewise.fit(*arguments, details=True)) == fit.details()
    assert run("fit", *arguments[::-1], "--details").stdout == fit.details() + "\n"
    groups = slopewise.fit("y ~ x", mixed_table(), by="h")
    assert (str(groups).count("Equation"), groups.details().count("Equation")) == (0, 2)
