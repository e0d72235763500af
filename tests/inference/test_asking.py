import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import EXAMPLES, run, run_json

import slopewise
from slopewise import FormulaError


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)
    a, b, g = random.uniform(1, 5, 90), random.uniform(1, 5, 90), np.resize(["p", "q", "r s"], 90)
    y = 3 + 2 * a + np.log(b) - 0.3 * a**2 + a * b + (g == "q") + random.normal(0, 0.1 * a)
    return pd.DataFrame({"y": y, "a": a, "b": b, "g": g, "firm": np.arange(90) // 5})


@pytest.mark.parametrize("errors", ["classical", "HC3", "CR1"])
def test_against_statsmodels(table, errors):
    clustered = errors == "CR1"
    options = {"errors": errors, "cluster": "firm" if clustered else None, "checks": False}
    ours = slopewise.fit("y ~ a + b + g", table, level=0.9, **options)
    theirs = smf.ols("y ~ a + b + g", table).fit(
        cov_type={"classical": "nonrobust", "CR1": "cluster"}.get(errors, errors),
        cov_kwds={"groups": table.firm} if clustered else None,
        use_t=True,
    )
    for text in ("a - 2*b = -3", "a = b", "g[T.q] = 1"):
        answer, test = ours.ask(text), theirs.t_test(text)
        assert answer.estimate == pytest.approx(test.effect.item())
        assert answer.std_error == pytest.approx(test.sd.item())
        assert answer.p_value == pytest.approx(test.pvalue.item())
        assert np.ptp(answer.interval) == pytest.approx(np.ptp(test.conf_int(alpha=0.1)))
    order = ["Intercept", "a", "b", "g[T.q]", "g[T.r s]"]
    assert ours.covariance() == pytest.approx(theirs.cov_params().loc[order, order].to_numpy())


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("-a/(2*b)", lambda a, b: -a / (2 * b)),
        ("10^(-1/a) - 1", lambda a, b: 10 ** (-1 / a) - 1),
        ("a^b + (-a)^2", lambda a, b: a**b + a**2),
        ("sqrt(a)*ln(b) + log10(a)", lambda a, b: a**0.5 * np.log(b) + np.log10(a)),
        ("abs(-a)*sin(b) + cos(a)", lambda a, b: a * np.sin(b) + np.cos(a)),
        ("exp(a)/log1p(b)", lambda a, b: np.exp(a) / np.log1p(b)),
    ],
)
def test_delta_method_against_differences(table, text, function):
    fit = slopewise.fit("y ~ a + b", table, checks=False)
    at = np.array([fit.coefficients[term].estimate for term in "ab"])
    slope = np.array([function(*at + d) - function(*at - d) for d in 1e-6 * np.eye(2)]) / 2e-6
    assert fit.ask(text).estimate == pytest.approx(function(*at))
    assert fit.ask(text).std_error ** 2 == pytest.approx(slope @ fit.covariance()[1:, 1:] @ slope)


def test_intervals_cover():
    random, x, held = np.random.default_rng(2), np.arange(8.0), []
    truths = {"Intercept/x": 4, "4*pi^2/x": 2 * np.pi**2, "Intercept - x": 6}
    for _ in range(1000):
        data = {"x": x, "y": 8 + 2 * x + random.normal(0, 0.7, 8)}
        answers = slopewise.fit("y ~ x", data, checks=False, ask=list(truths)).answers
        held.append([a.interval[0] < truths[a.expression] < a.interval[1] for a in answers])
    assert all(0.93 <= share <= 0.97 for share in np.mean(held, axis=0))


def test_every_kind_of_term_can_be_named(table):
    fit = slopewise.fit(
        "y ~ a + a^2 + log(b) + I(1/b) + a:b + C(g) + I(b >= 3)", table, checks=False
    )
    spellings = {
        "a^2": ["a**2", "I(a^2)"],
        "log(b)": ["`log(b)`", "{log(b)}", "ln(b)", "np.log( b )"],
        "I(1/b)": ["I(1 / b)"],
        "a:b": ["b:a"],
        "g[r s]": ["C(g)[T.r s]"],
        "I(b >= 3)": ["I(b>=3)"],
        "Intercept": ["intercept"],
    }
    for term, others in spellings.items():
        for text in (term, *others):
            answer, own = fit.ask(f"2*{text}/2 = 0"), fit.coefficients[term]
            assert (answer.estimate, answer.p_value) == pytest.approx((own.estimate, own.p_value))
    assert fit.ask("(a)^2").estimate == pytest.approx(fit.coefficients["a"].estimate ** 2)


@pytest.mark.parametrize(
    "text",
    ["", "c", "g[z]", "a:b", "3", "a =", "a = 1 = 2", "a +", "(a > 1)", "a = 1/0", "open(a)"],
)
def test_bad_questions_stop(table, text):
    for by in (None, "firm"):
        with pytest.raises(FormulaError):
            slopewise.fit("y ~ a + b", table[:10], ask=text, by=by, checks=False)


@pytest.mark.parametrize(
    ("data", "formula", "text", "unit"),
    [
        ("pendulum", "T^2 ~ L", "4*pi^2/L", "m/s²"),
        ("pendulum", "T ~ sqrt(L)", "(2*pi/sqrt(L))^2", "m/s²"),
        ("pendulum", "T ~ L + L^2", "-L/(2*L^2)", "m"),
        ("pendulum", "T ~ L", "Intercept + 2[m]*L", "s"),
        ("pendulum", "T ~ L", "Intercept + L", None),
        ("additions", "signal ~ added", "Intercept/added", "mg/L"),
        ("additions", "signal ~ added", "1/added", None),
        ("rates", "ln(k) ~ I(1/T)", "-8.314[J/(mol·K)]*I(1/T)", "J/mol"),
    ],
)
def test_units(data, formula, text, unit):
    assert slopewise.fit(formula, EXAMPLES / f"{data}.csv", checks=False).ask(text).unit == unit


@pytest.mark.parametrize("text", ["L/Intercept = 1", "Intercept^-2", "1/(L*Intercept^2)"])
def test_a_denominator_that_may_be_zero(text):
    answer = slopewise.fit("T^2 ~ L", EXAMPLES / "pendulum.csv").ask(text)
    assert (answer.interval, answer.p_value) == (None, None)
    assert "unbounded, because Intercept may be zero" in answer.sentence


def test_saved_converted_and_reported(tmp_path):
    model, page = tmp_path / "model.json", tmp_path / "fit.html"
    outputs = "--save", model, "--report", page
    first = run_json("fit", EXAMPLES / "pendulum.csv", "T^2 ~ L", "--ask", "4*pi^2/L", *outputs)
    later = run_json("fit", model, "--ask", "L = 0.04", "--convert", "L=cm")["answers"]
    assert later[0]["std_error"] == pytest.approx(100 * first["answers"][0]["std_error"])
    assert later[0]["unit"] == "cm/s²"
    assert later[1]["p_value"] == pytest.approx(slopewise.load(model).ask("L = 4").p_value)
    assert first["answers"][0]["sentence"] in page.read_text(encoding="utf-8")
    assert "4*pi^2/L is 9.83" in run("fit", model, "--details").stdout


def test_each_group_answers(table):
    groups = slopewise.fit("y ~ a + b", table, by="g", ask="a/b", checks=False)
    alone = slopewise.fit("y ~ a + b", table[table.g == "q"], checks=False).ask("a/b")
    assert groups.ask("a/b")["q"].interval == pytest.approx(alone.interval)
    assert f"q: {alone.sentence}" in str(groups)


def test_a_group_with_another_baseline_says_so(table):
    table = table.assign(half=table.firm // 9).query("half == 0 or g != 'p'")
    first, second = slopewise.fit("y ~ g", table, by="half", ask="g[r s]").answer_sentences
    assert "baseline" not in first
    assert second.endswith("Here the baseline of g is q.")


def test_celsius_made_absolute_by_hand():
    data = {"T (°C)": [0, 10, 20, 30], "k": [1, 2.1, 4, 7.7]}
    fit = slopewise.fit("ln(k) ~ I(1/(T + 273.15))", data)
    assert fit.ask("-8.314[J/mol/K]*I(1/(T+273.15))").unit == "J/mol"


def test_a_term_with_the_name_of_a_function(table):
    fit = slopewise.fit("y ~ exp + b", table.assign(exp=table.a), checks=False)
    assert fit.ask("exp(exp)").estimate == pytest.approx(np.exp(fit.coefficients["exp"].estimate))


def test_a_refit_keeps_only_questions_that_mean_the_same():
    random, x = np.random.default_rng(0), np.arange(1.0, 61)
    z = random.normal(size=60)
    data = {"x": x, "z": z, "y": 5 * np.log(x) + z + random.normal(0, 0.1, 60)}
    fit = slopewise.fit("y ~ x + z", data, ask=["x", "2*Intercept", "2*z"])
    assert fit.remedy.command.endswith('z" --ask "2*z"')
    assert [answer.expression for answer in fit.refit().answers] == ["2*z"]
    assert "would mean something else" in str(fit.refit())


def test_values_are_converted_or_refused():
    fit = slopewise.fit("T^2 ~ L", EXAMPLES / "pendulum.csv", checks=False)
    bare = fit.ask("4*pi^2/L = 9.81")
    assert "from 9.81 m/s²" in bare.sentence
    assert fit.ask("4*pi^2/L = 981[cm/s^2]").p_value == pytest.approx(bare.p_value)
    assert fit.ask("L - 0.04[s^2/cm]").estimate == pytest.approx(fit.ask("L - 4").estimate)
    for text in ("L = 4[kg]", "L + 4[kg]"):
        with pytest.raises(FormulaError, match="cannot match"):
            fit.ask(text)


def test_a_conversion_changes_no_conclusion(table, tmp_path):
    asks, units = ["-a/(2*a^2) = 8", "Intercept - 3 = 1"], {"a": "°C", "y": "V"}
    fit = slopewise.fit("y ~ a + a^2 + b", table, ask=asks, units=units, checks=False)
    fit.convert({"a": "K"}).save(tmp_path / "model.json")
    later = slopewise.load(tmp_path / "model.json").convert({"y": "mV"})
    for old, new in zip(fit.answers, later.answers, strict=True):
        assert (new.estimate, new.p_value) == pytest.approx((old.estimate, old.p_value))
    both = slopewise.fit("y ~ b", table, ask="b = 1", units=units, convert={"y": "mV"})
    assert both.answers[0] == both.ask("b = 1")


def test_monotone_functions_and_baselines(table):
    fit = slopewise.fit("log(y) ~ log(a) + g", table, checks=False)
    own, ratio = fit.coefficients["g[q]"], fit.ask("100*(exp(g[q] - g[p]) - 1) = 0")
    assert ratio.interval == pytest.approx(100 * np.expm1(own.interval))
    assert ratio.p_value == pytest.approx(own.p_value)
    assert "by definition" in fit.ask("g[p]").sentence
    assert fit.ask("log(a)").unit is None


def test_a_redundant_term_has_no_answer(table):
    fit = slopewise.fit("y ~ a + I(2*a)", table, checks=False)
    assert "cannot estimate I(2*a)" in fit.ask("a + I(2*a)").sentence
    assert fit.ask("a").std_error == pytest.approx(fit.coefficients["a"].std_error)


def test_coefficients_by_name_and_by_place(table):
    coefficients = slopewise.fit("y ~ a", table, checks=False).coefficients
    assert coefficients["a"] is coefficients[1] is coefficients[1:][0]
    assert "a" in coefficients
    with pytest.raises(KeyError, match="Intercept and a"):
        coefficients["b"]
