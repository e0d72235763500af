"""Which rows are data: none is lost, and no summary is fitted."""

import csv
import io
import random
import re
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import estimates

import slopewise
from slopewise.tables.sources import delimited

LABELS = [
    *("Total knee", "Total Recall", "Total", "Sum 41", "Mean Girls", "Mean", "Average", "Max"),
    *("SD", "N", "All", "Subtotal", "Grand total", "#1", "# 7", "#", "Note: late", "Source", "*"),
    *("x", "y", "name", "", "ND", "kg", "(m)", "x^2", "a,b", "a;b;c", 'say "hi"', "two\nlines"),
    *("東京", "2020", "1,5", "sep=;", "Response", "column1", "-", "a b c d e", "{", "a\tb"),
]


def points(seed, count=12):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 50, count).round(1)
    return np.column_stack([x, (3 + 2 * x + rng.normal(0, 4, count)).round(2)])


def as_csv(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def assert_fits(data, xy, **options):
    fit = slopewise.fit("y ~ x", data, checks=False, **options)
    assert fit.to_dict()["rows"]["used"] == len(xy)
    assert estimates(fit) == pytest.approx(np.polyfit(*xy.T, 1)[::-1])
    return fit


@pytest.fixture(params=["csv", "xlsx", "pandas", "polars"])
def table(request, write, tmp_path):
    def made(header, rows):
        if request.param == "csv":
            return write(as_csv([header, *rows]))
        frame = pd.DataFrame(rows, columns=header)
        if request.param == "xlsx":
            frame.to_excel(path := tmp_path / "d.xlsx", index=False, engine="xlsxwriter")
            return path
        return frame if request.param == "pandas" else pl.DataFrame(frame.to_dict("list"))

    return made


@pytest.mark.parametrize("seed", range(6))
def test_any_text_in_the_label_column_gives_the_same_fit(seed, write):
    for trial in range(25):
        pick, xy = random.Random(100 * seed + trial), points(100 * seed + trial)
        pool = pick.sample(LABELS, pick.choice([1, 3, 12]))
        rows = [[pick.choice(pool), *row] for row in xy]
        assert_fits(write(as_csv([["name", "x", "y"], *rows])), xy)


@pytest.mark.parametrize("seed", range(40))
def test_every_line_is_used_dropped_or_skipped_with_a_reason(seed, write):
    pick, xy = random.Random(seed), points(seed, 15)
    lines, extras = (
        ["name,x,y", "first,1,NA"],
        ["", ",,", "# checked", "name,x,y", "lost,NA,", "#9,,"],
    )
    for group in np.split(xy, 3):
        for x, y in group:
            lines += [*pick.sample(extras, pick.choice([0, 0, 1])), f"s{len(lines)},{x},{y}"]
        lines += ["Total,{:.1f},{:.2f}".format(*group.sum(axis=0))] * (seed % 2)
    lines += ["Source: the lab"]
    fit = assert_fits(write("\n".join(lines)), xy)
    said = next(note for note in fit.notes if note.startswith("Skipped"))
    counts = re.findall(r"(\d+) (?:blank row|comment line|repeated header|footnote|times)", said)
    dropped = len(fit.to_dict()["rows"]["dropped_rows"])
    assert dropped == 1 + sum(line in extras[-2:] for line in lines)
    assert len(xy) + dropped + sum(map(int, counts)) == len(lines) - 1


@pytest.mark.parametrize("labels", ["Mean SEM", "Median", "n Average SD CV% Min Max", "Sum", "SD"])
def test_statistics_below_the_data(labels, table):
    xy = points(1)
    sd = xy.std(axis=0, ddof=1)
    values = {"Mean": xy.mean(0), "Average": xy.mean(0), "SD": sd, "SEM": sd / 12**0.5}
    values |= {"Median": np.median(xy, 0), "n": np.full(2, 12.0), "CV%": 100 * sd / xy.mean(0)}
    values |= {"Min": xy.min(0), "Max": xy.max(0), "Sum": xy.sum(0)}
    rows = [[f"s{n}", *row] for n, row in enumerate(xy)]
    rows += [[label, *values[label].round(2)] for label in labels.split()]
    fit = assert_fits(table(["id", "x", "y"], rows), xy)
    assert labels.split()[0] in " ".join(fit.notes)


def test_nested_subtotals_in_the_second_column(table):
    xy, rows = points(2, 16), []
    for name, region in zip("NS", np.split(xy, 2), strict=True):
        for town in np.split(region, 2):
            rows += [[name, f"shop {n}", *row] for n, row in enumerate(town)]
            rows += [[name, "Total", *town.sum(0).round(2)]]
        rows += [[f"{name} total", "", *region.sum(0).round(2)]]
    rows += [["Grand total", "", *xy.sum(0).round(2)]]
    assert_fits(table(["region", "shop", "x", "y"], rows), xy)


def test_a_total_above_the_data_or_in_an_index(table):
    xy = points(3)
    rows = [["Total", *xy.sum(0).round(2)], *([f"s{n}", *row] for n, row in enumerate(xy))]
    assert_fits(table(["id", "x", "y"], rows), xy)
    frame = pd.DataFrame(xy, columns=["x", "y"])
    frame.loc["mean"] = frame.mean()
    assert_fits(frame, xy)


def test_a_total_that_includes_a_value_now_missing(write):
    xy = points(8)
    rows = [["a", xy[0, 0], "NA"], *(["a", *r] for r in xy[1:]), ["Total", *xy.sum(0).round(2)]]
    assert_fits(write(as_csv([["id", "x", "y"], *rows])), xy[1:])


def test_a_label_alone_removes_nothing_and_says_so(write):
    xy = points(4)
    path = write(as_csv([["id", "x", "y"], *(["a", *r] for r in xy[:-1]), ["Total", *xy[-1]]]))
    assert "Kept as data" in " ".join(assert_fits(path, xy).notes)
    assert_fits(path, xy[:-1], totals="skip")


def test_subtotals_across_the_parts_of_a_long_file(write, monkeypatch):
    monkeypatch.setattr(delimited, "PART_BYTES", 40_000)
    xy, rows = points(5, 12_000), [["region", "shop", "x", "y"]]
    for group in np.split(xy, 4):
        rows += [*(["N", "shop", *row] for row in group), ["N", "Total", *group.sum(0).round(2)]]
    assert_fits(write(as_csv(rows)), xy)


@pytest.mark.parametrize("label", ["Total protein", "Total {}"])
def test_many_rows_labelled_total_are_quick(label, write):
    xy = points(6, 10_000)
    rows = [[label.format(n) if n % 2 else "Albumin", *row] for n, row in enumerate(xy)]
    started = time.process_time()
    assert_fits(write(as_csv([["test", "x", "y"], *rows])), xy)
    assert time.process_time() - started < 10


def test_predict_answers_for_every_row(write):
    fit = slopewise.fit("y ~ x", dict(zip("xy", points(7).T, strict=True)))
    new = write("id,x\na,10.5\nb,20.25\n#3,5\nTotal,35.75\nMean,11.92\n")
    assert len(fit.predict(new).to_dict()["predictions"]) == 5


def named_rows(xy):
    return [["id", "x", "y"], *([f"s{n}", *row] for n, row in enumerate(xy))]


@pytest.mark.parametrize(("title", "missing"), [("Missing = -999\n", None), ("", ["-999"])])
def test_missing_codes_are_not_in_the_sums(title, missing, write):
    xy = points(9)
    rows = [*named_rows(xy), ["lost", -999, -999], ["Total", *xy.sum(0).round(2)]]
    assert_fits(write(title + as_csv(rows)), xy, missing=missing)


def test_statistics_with_unknown_labels_at_the_foot(table):
    xy = points(10)
    foot = {"Mean": xy.mean(0), "Q1": np.quantile(xy, 0.25, axis=0), "StDev.P": xy.std(0)}
    foot |= {"Spread": np.ptp(xy, axis=0), "Sum": xy.sum(0), "Count": np.full(2, 12.0)}
    header, *rows = named_rows(xy) + [[name, *row.round(2)] for name, row in foot.items()]
    assert "Q1" in " ".join(assert_fits(table(header, rows), xy).notes)


def test_other_rows_at_the_foot_are_asked_about_unless_named_like_data(write):
    xy = points(11)
    rows = [*named_rows(xy[:-1]), ["Mean", *xy[:-1].mean(0).round(2)]]
    assert_fits(write(as_csv([*rows, ["s11", *xy[-1]]])), xy)
    path = write(as_csv([*rows, ["Skew", 0.31, -0.12]]))
    with pytest.raises(slopewise.DataError, match=r"Skew.*--totals skip"):
        slopewise.fit("y ~ x", path)
    assert_fits(path, xy[:-1], totals="skip")


def test_a_mean_written_with_its_spread(write):
    xy = points(12)
    cells = [f"{column.mean():.1f} ± {column.std():.1f}" for column in xy.T]
    assert_fits(write(as_csv([*named_rows(xy), ["Mean ± SD", *cells]])), xy)


def test_a_sum_that_no_label_announces(table):
    xy = points(13)
    (header, *rows), total = named_rows(xy), xy.sum(0).round(2)
    assert "first row" in " ".join(assert_fits(table(header, [["World", *total], *rows]), xy).notes)
    assert "last row" in " ".join(assert_fits(table(header, [*rows, ["", *total]]), xy).notes)


@pytest.mark.parametrize("grand", ["none", "above", "below"])
def test_subtotals_above_their_groups(grand, table):
    xy, rows = points(14), []
    for name, group in zip(("North", "South", "East"), np.split(xy, 3), strict=True):
        rows += [[f"{name} total", *group.sum(0).round(2)], *named_rows(group)[1:]]
    total = [["Total", *xy.sum(0).round(2)]]
    rows = total * (grand == "above") + rows + total * (grand == "below")
    assert_fits(table(["id", "x", "y"], rows), xy)


def test_an_unknown_statistic_above_the_known_ones(table):
    xy = points(15)
    foot = {"Q1": np.quantile(xy, 0.25, axis=0), "Mean": xy.mean(0), "Max": xy.max(0)}
    header, *rows = named_rows(xy) + [[name, *row.round(2)] for name, row in foot.items()]
    assert "Q1" in " ".join(assert_fits(table(header, rows), xy).notes)


@pytest.mark.parametrize("grand", [False, True])
@pytest.mark.parametrize("above", [False, True])
def test_subtotals_that_no_label_announces(above, grand, table):
    xy, rows = points(16), []
    for name, group in zip(("North", "", "East Result"), np.split(xy, 3), strict=True):
        subtotal, parts = [[name, *group.sum(0).round(2)]], named_rows(group)[1:]
        rows += subtotal + parts if above else parts + subtotal
    rows += [["Total", *xy.sum(0).round(2)]] * grand
    assert "3 subtotals" in " ".join(assert_fits(table(["id", "x", "y"], rows), xy).notes)


def test_closing_statistics_that_no_label_announces(table):
    xy = points(17)
    (header, *rows), mean = named_rows(xy), xy.mean(0).round(2)
    assert_fits(table(header, [*rows, ["", *mean], ["", *xy.std(0, ddof=1).round(2)]]), xy)
    assert_fits(table(header, [*rows, ["Geometric mean", *np.exp(np.log(xy).mean(0))]]), xy)
    centred = table(header, [*rows, ["centre", *mean]])
    assert "--totals skip" in " ".join(assert_fits(centred, np.vstack([xy, mean])).notes)
    assert_fits(centred, xy, totals="skip")


@pytest.mark.parametrize("place", [0, 30_000])
def test_an_unlabelled_total_of_a_long_table(place):
    xy = points(18, 30_000)
    assert_fits(dict(zip("xy", np.insert(xy, place, xy.sum(0), axis=0).T, strict=True)), xy)


def test_a_second_table_with_only_a_caption_or_only_a_header(write):
    xy = points(19)
    first, second = named_rows(xy), named_rows(points(20))[1:]
    captioned = write(as_csv([*first, [], ["Table 2. Controls"], *second]))
    assert "second table" in " ".join(assert_fits(captioned, xy).notes)
    with pytest.raises(slopewise.DataError, match=r"line 14 .*second table"):
        slopewise.fit("y ~ x", write(as_csv([*first, ["id", "temp", "ph"], *second])))


def test_agreeing_where_most_rows_are_alike_proves_nothing():
    rng = np.random.default_rng(0)
    xy = rng.integers(1, 12, (500, 2)) * (rng.random((500, 2)) < 0.02)
    xy[-4:] = 0
    data = dict(zip("xy", xy.T, strict=True))
    assert_fits(data, xy)
    assert_fits({"title": [f"film {n}" for n in range(499)] + ["Min"], **data}, xy)


@pytest.mark.parametrize("remark", ["plain", '"a, ""b""\nc"'])
def test_a_long_row_is_not_hidden_by_a_short_one_in_the_same_part(remark, write):
    xy = points(11, 12_000)
    lines = [f"{x},{y},{remark},1" for x, y in xy]
    assert_fits(write("\n".join(["x,y,remark,z", *lines])), xy)
    lines[3000] += ",9"
    lines[3001] = lines[3001].removesuffix(",1")
    with pytest.raises(slopewise.DataError, match=r"Row 3001 .* has 5 cells but the header has 4"):
        slopewise.fit("y ~ x", write("\n".join(["x,y,remark,z", *lines])), checks=False)


@pytest.mark.parametrize("cell", ["{}", "{} ± 0.1"])
def test_a_model_predicts_its_own_file_with_a_plus_or_minus(cell, write):
    xy = points(21)
    rows = [["id", "x", "y"], *([f"s{n}", cell.format(x), y] for n, (x, y) in enumerate(xy))]
    rows += [["Mean ± SD", *(f"{column.mean():.2f} ± {column.std():.2f}" for column in xy.T)]]
    path = write(as_csv(rows))
    predictions = slopewise.fit("y ~ x", path).predict(path)
    expected = np.polyval(np.polyfit(*xy.T, 1), [*xy[:, 0], xy[:, 0].mean().round(2)])
    assert predictions.estimates == pytest.approx(expected)
    assert "only the value" in " ".join(predictions.notes)
