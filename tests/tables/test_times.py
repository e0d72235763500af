import datetime
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import slopewise
from slopewise.errors import DataError
from slopewise.tables.typing.centuries import first_year
from slopewise.tables.typing.clocks import Course


def table(tmp_path, cells, header="t", name="data.csv"):
    y = np.arange(len(cells)) + np.random.default_rng(1).normal(0, 0.3, len(cells))
    pd.DataFrame({header: cells, "y": y}).to_csv(tmp_path / name, index=False)
    return tmp_path / name, y


def estimates(model, data):
    return [row["estimate"] for row in model.predict(data).to_dict()["predictions"]]


def days(dates):
    return [(pd.Timestamp(date) - pd.Timestamp(dates[0])).days for date in dates]


def clock(hours):
    return [f"{int(h % 24):02}:{round(h % 1 * 60):02}" for h in hours]


QUARTERS = pd.period_range("2018Q3", periods=9, freq="Q")
MONTHS = pd.date_range("2019-10-01", periods=15, freq="MS")
WEEKS = pd.date_range("2020-12-07", periods=9, freq="7D")
BIRTHS = pd.date_range("1931-03-14", periods=12, freq="2100D")
LONG_LOG, NIGHT = np.arange(20, 90, 2.0), np.arange(21, 29, 0.5)
BEDTIMES = [23.5, 24.25, 22.75, 25.5, 23, 24.5, 22, 25]
READINGS = {
    "2019-Q1": ("t", QUARTERS.strftime("%Y-Q%q"), days(QUARTERS.start_time)),
    "Q1 2019": ("t", QUARTERS.strftime("Q%q %Y"), days(QUARTERS.start_time)),
    "1Q19": ("t", QUARTERS.strftime("%qQ%y"), days(QUARTERS.start_time)),
    **{
        form: ("t", MONTHS.strftime(form), days(MONTHS))
        for form in ("%YM%m", "%b-%y", "%b %y", "%Y %b", "%m/%Y", "%Y-%m")
    },
    "weeks": ("t", WEEKS.strftime("%G-W%V"), days(WEEKS)),
    "halves": ("t", ["2019H1", "2019H2", "2020H1"], [0, 181, 365]),
    "stated order": ("t (dd/mm/yyyy)", ["01/02/2020", "01/03/2020", "01/05/2020"], [0, 29, 90]),
    "stated years": ("t (mmm-yy)", ["Jul-21", "Jul-22", "Jul-23"], [0, 365, 730]),
    "births": ("t", BIRTHS.strftime("%m/%d/%y"), days(BIRTHS)),
    "school years": (
        "t",
        [f"{y}-{(y + 1) % 100:02}" for y in range(1998, 2015)],
        range(1998, 2015),
    ),
    "fiscal years": ("t", ["2000/2001", "2001/2002", "2004/2005"], [2000, 2001, 2004]),
    "stopwatch": ("t", ["15:00", "45:00", "1:15:00", "2:00:00"], [0.25, 0.75, 1.25, 2]),
    "laps": ("t", ["0:58.5", "1:03.0", "1:12.6"], [0.975, 1.05, 1.21]),
    "mm:ss": ("t (mm:ss)", ["00:30", "01:00", "02:15"], [0.5, 1, 2.25]),
    "min": ("t (min)", ["0:30", "20:00", "1:00:00"], [0.5, 20, 60]),
    "s": ("t [s]", ["0:30", "1:00", "2:15"], [30, 60, 135]),
    "long hours": ("t", ["9:00:00", "30:30:00", "120:15:00"], [9, 30.5, 120.25]),
    "pandas": ("t", pd.to_timedelta([5, 24, 50], "h").astype(str), [5, 24, 50]),
    "a night": ("t", clock(NIGHT), NIGHT),
    "am and pm": ("t", ["10:00 PM", "11:00 PM", "12:00 AM", "1:00 AM"], [22, 23, 24, 25]),
    "newest first": ("t", clock(NIGHT[::-1]), NIGHT[::-1]),
    "three nights": ("t", clock(LONG_LOG), LONG_LOG),
    "two subjects' days": ("t", clock([*range(6, 23)] * 2), [*range(6, 23)] * 2),
}


@pytest.mark.parametrize("kind", READINGS)
def test_times_are_read_and_a_saved_model_predicts_its_own_rows(tmp_path, kind):
    header, cells, truth = READINGS[kind]
    path, y = table(tmp_path, cells, header)
    slope, intercept = np.polyfit(list(truth), y, 1)
    fit = slopewise.fit("y ~ t", path)
    assert [c.estimate for c in fit.coefficients] == pytest.approx([intercept, slope])
    fit.save(tmp_path / "model.json")
    model, line = slopewise.load(tmp_path / "model.json"), np.array(truth) * slope + intercept
    assert estimates(model, path) == pytest.approx(line)
    if kind != "three nights":  # One row alone cannot say which night it is from.
        assert estimates(model, {"t": [cells[-2]]}) == pytest.approx(line[-2:-1])


@pytest.mark.parametrize(
    ("cells", "unit", "truth"),
    [
        (["10:00", "20:00", "1:00:00"], "mm:ss", [10, 20, 60]),
        (["10:00", "20:00", "21:00:00"], "hh:mm", [10, 20, 21]),
        (["Jul-21", "Jul-22", "Jul-23"], "mmm-yy", [0, 365, 730]),
        (clock(BEDTIMES), "time of night", BEDTIMES),
        (clock(BEDTIMES), "time of day", np.mod(BEDTIMES, 24)),
        (clock([*NIGHT, *NIGHT]), "time of night", [*NIGHT, *NIGHT]),
    ],
)
def test_what_could_mean_two_things_is_asked_about(tmp_path, cells, unit, truth):
    path, y = table(tmp_path, cells)
    with pytest.raises(DataError, match=f'--unit "?t={unit}'):
        slopewise.fit("y ~ t", path)
    fit = slopewise.fit("y ~ t", path, units={"t": unit})
    assert fit.coefficients[1].estimate == pytest.approx(np.polyfit(truth, y, 1)[0])
    assert estimates(fit, path) == pytest.approx(np.polyval(np.polyfit(truth, y, 1), truth))


def test_a_log_can_be_kept_as_times_of_day(tmp_path):
    path, y = table(tmp_path, clock(LONG_LOG))
    fit = slopewise.fit("y ~ t", path, units={"t": "time of day"})
    assert fit.coefficients[1].estimate == pytest.approx(np.polyfit(LONG_LOG % 24, y, 1)[0])


def test_times_in_no_order_are_not_taken_for_a_log():
    rng = np.random.default_rng(0)
    courses = [Course.of(np.arange(8), rng.uniform(0, 24, 8)) for _ in range(1000)]
    assert sum(course.day_start() is not None for course in courses) < 20


def test_a_log_is_followed_across_pieces():
    rows, hours = np.arange(len(LONG_LOG)), LONG_LOG % 24
    for cut in range(1, len(rows)):
        course = Course.of(rows[:cut], hours[:cut]).then(Course.of(rows[cut:], hours[cut:]))
        assert list(hours + 24 * course.days_passed(rows, hours, 20)) == list(LONG_LOG)


@pytest.mark.parametrize("form", ["[h]:mm:ss", "h:mm:ss"])
def test_a_sheets_durations_may_pass_a_day(tmp_path, form):
    hours, book = [2, 13.5, 24, 30.25, 55], openpyxl.Workbook()
    book.active.append(["t", "y"])
    for h in hours:
        book.active.append([h / 24, 3 * h + 1])
        book.active.cell(book.active.max_row, 1).number_format = form
    book.save(tmp_path / "data.xlsx")
    fit = slopewise.fit("y ~ t", tmp_path / "data.xlsx")
    assert [c.estimate for c in fit.coefficients] == pytest.approx([1, 3])


def test_new_dates_have_the_fitted_order_and_converted_times_the_new_unit(tmp_path):
    path, _ = table(tmp_path, ["01/02/2020", "13/02/2020", "01/04/2020"])
    fit = slopewise.fit("y ~ t", path)
    assert estimates(fit, {"t": ["02/03/2020"]}) == estimates(fit, {"t": ["2020-03-02"]})
    path, _ = table(tmp_path, clock(NIGHT))
    fit = slopewise.fit("y ~ t", path)
    assert estimates(fit.convert({"t": "min"}), path) == pytest.approx(estimates(fit, path))


def test_date_columns_share_one_axis():
    rng = random.Random(2)
    waits = [rng.randint(20, 40) for _ in range(10)]
    ordered = [datetime.date(2024, 1, 1) + datetime.timedelta(9 * n) for n in range(10)]
    shipped = [day + datetime.timedelta(wait) for day, wait in zip(ordered, waits, strict=True)]
    data = {"ordered": ordered, "shipped": shipped, "wait": waits}
    fit = slopewise.fit("wait ~ I(shipped - ordered)", data)
    assert [c.estimate for c in fit.coefficients] == pytest.approx([0, 1], abs=1e-9)


@pytest.mark.parametrize(
    ("header", "years"),
    [
        ("date", range(1945, 1994, 4)),
        ("date", range(1920, 1991)),
        ("date", range(1995, 2011)),
        ("matures", range(2025, 2046)),
        ("born", range(1930, 1951)),
        ("DOB", [1930, 1935, 1970, 1980, 1990, 2005, 2015]),
    ],
)
def test_two_digit_years_find_their_century(header, years):
    first = first_year({year % 100 for year in years}, header, 2026)
    assert [first + (year - first) % 100 for year in years] == list(years)


def test_eight_digits_under_a_date_header_are_dates(tmp_path):
    path, y = table(tmp_path, MONTHS.strftime("%Y%m%d"), "date")
    line = np.polyval(np.polyfit(days(MONTHS), y, 1), days(MONTHS))
    for data in (path, pd.read_csv(path)):
        fit = slopewise.fit("y ~ date", data)
        assert "read as dates" in str(fit)
        fit.save(tmp_path / "model.json")
        for new in (data, {"date": list(MONTHS.strftime("%Y-%m-%d"))}):
            assert estimates(slopewise.load(tmp_path / "model.json"), new) == pytest.approx(line)
