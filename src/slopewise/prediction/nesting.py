"""The F test of a model against a smaller one that it contains."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise import special, words
from slopewise.arrays import Array, defined
from slopewise.inference.covariance import directions
from slopewise.model.encoding import Encoder
from slopewise.model.measures import Whitener
from slopewise.model.model import Model
from slopewise.model.spec import Spec, usable
from slopewise.pipeline.result import Result
from slopewise.tables.chunks import Chunk

# The share of a smaller model's column that rounding may leave outside the larger model.
_ROUNDING = 1e-8
_CELLS = 2**21


@dataclass(frozen=True)
class NestedTest:
    smaller: int
    larger: int
    """Places among the models, from 0."""
    f_statistic: float | None
    df: tuple[int, float | None]
    """The second is None for known error bars."""
    p_value: float | None
    method: str
    sentence: str


def nested_tests(results: Sequence[Result]) -> tuple[NestedTest, ...]:
    """Each model against the largest one within it. All were fitted to the same rows."""
    by_size = sorted(range(len(results)), key=lambda n: -results[n].model.size)
    found = (next(_tests_of(results, n, by_size), None) for n in range(len(results)))
    return tuple(filter(None, found))


def _tests_of(results: Sequence[Result], larger: int, others: list[int]) -> Iterator[NestedTest]:
    large = results[larger]
    model, quoted = large.model, large.quoted
    for smaller in others:
        small = results[smaller].model
        if not _may_contain(model, small):
            continue
        added, df = model.size - small.size, float(quoted.df)
        if _absorbed(small) != _absorbed(model):
            if not set(small.names) <= {"Intercept", *model.names}:
                continue
            statistic, why = None, f"{quoted.method} errors do not cover absorbed levels"
        elif (beyond := _directions_beyond(large, results[smaller])) is None:
            continue
        else:
            statistic, df = _wald(large, beyond)
            why = f"its {quoted.method} errors rest on too little to test so many terms"
        if not model.has_noise:
            statistic, why = None, "it leaves no scatter"
        elif quoted.matrix is None:
            gain = max(0.0, _squares(small) - _squares(model))
            statistic = gain / added / model.residual_sd**2
        lead = f"Model {larger + 1} adds {words.counted(added, 'term')} to model {smaller + 1}"
        p_value, sentence = None, f"{lead}, but there is no F test: {why}."
        if statistic is not None:
            p_value = float(special.fdtrc(added, df, statistic))
            clear = p_value < 1 - quoted.level
            test = f"F = {words.number(statistic)} on {added} and {df:,.{1 if df % 1 else 0}f}"
            if quoted.is_known:
                test = f"χ² = {words.number(statistic * added)} on {added}"
            sentence = (
                f"{lead}, and gains {'more' if clear else 'no more'} than chance would give "
                f"({test} degrees of freedom, {words.chance(p_value)}, {quoted.method} errors)."
            )
        dfs = added, None if quoted.is_known else df
        yield NestedTest(smaller, larger, statistic, dfs, p_value, quoted.method, sentence)


def _absorbed(model: Model) -> set[str]:
    return set(model.design.formula.absorbed)


def _squares(model: Model) -> float:
    return model.squares_in_target_units(model.residual)


def _may_contain(large: Model, small: Model) -> bool:
    """What can be told without a pass over the rows."""
    return (
        large.design.formula.target == small.design.formula.target
        and large.size > small.size
        and _absorbed(small) <= _absorbed(large)
        and _squares(large)
        <= _squares(small) + _ROUNDING * large.squares_in_target_units(large.total)
    )


def _directions_beyond(large: Result, small: Result) -> Array | None:
    """Among the larger model's orthonormal columns, what the smaller lacks; None if not nested.

    The columns are compared and not their names, so a line is found within its spline.
    """
    data = large.require_data()
    sides = [(r.require_data().measurer.encoder, Whitener(r.model)) for r in (large, small)]
    step = max(256, _CELLS // large.model.rank)
    cross = data.table.fold(partial(_cross_products, data.spec, sides, step), operator.add)
    axes, cosines, _ = np.linalg.svd(cross)
    return axes[:, len(cosines) :].T if cosines.min() > 1 - _ROUNDING else None


def _cross_products(
    spec: Spec, sides: list[tuple[Encoder, Whitener]], step: int, chunk: Chunk
) -> Array:
    used = usable(spec, chunk)
    total: Array = np.zeros(())
    for start in range(0, len(used.chunk), step):
        places = np.arange(start, min(start + step, len(used.chunk)))
        large, small = (
            whitener.full(whitener.apply(encoder.encode(used.chunk.at(places)).matrix)[0])
            for encoder, whitener in sides
        )
        total = total + (large if used.mass is None else large * used.mass[places]) @ small.T
    return total


def _wald(result: Result, beyond: Array) -> tuple[float | None, float]:
    """F, and its denominator's degrees of freedom: the fewest of any added coefficient."""
    model, quoted, solution = result.model, result.quoted, result.model.solution
    own = directions(model.loadings[solution.kept])[1]
    added = own[np.square(own @ beyond.T).sum(axis=1) > 1 - _ROUNDING]
    df = float(np.min(quoted.dfs(added if len(added) else beyond)))
    if not model.has_noise:
        return None, df
    along = beyond @ np.linalg.solve(solution.inverse, solution.high[solution.kept])
    return defined(quoted.wald(model, along, beyond)), df
