"""Whether each feature of several terms adds to the fit, in words."""

from dataclasses import dataclass

from slopewise import words
from slopewise.arrays import defined
from slopewise.inference.covariance import Covariance
from slopewise.inference.joint import joint_test
from slopewise.model.model import Model
from slopewise.tables.columns import Key


@dataclass(frozen=True)
class JointTest:
    feature: str
    f_statistic: float | None
    df: int
    df_residual: float | None
    """None for known error bars, which need no estimate."""
    p_value: float | None
    sentence: str


def of_several_terms(model: Model) -> list[Key]:
    return [key for key, places in model.design.places.items() if len(places) > 1]


def tested_jointly(model: Model, quoted: Covariance, key: Key) -> JointTest:
    test = joint_test(model, quoted, model.design.places[key])
    if (p_value := defined(test.p_value)) is not None:
        adds = "clearly adds" if p_value < 1 - quoted.level else "does not clearly add"
        sentence = f"As a whole, {key} {adds} to the fit (joint test, {words.chance(p_value)})."
    else:
        reason = f"{quoted.method} errors have too little to go on"
        if not test.df:
            reason = "other terms already say all that it does"
        elif not (model.has_noise and quoted.df):
            reason = "the fit has no errors to test it with"
        sentence = f"{key} cannot be tested as a whole: {reason}."
    statistic, df = (
        defined(test.f_statistic),
        None if quoted.is_known else defined(test.df_residual),
    )
    return JointTest(str(key), statistic, test.df, df, p_value, sentence)
