"""Why a new row gets no prediction."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.model.encoding import Encoder
from slopewise.model.model import Model
from slopewise.model.spec import missing_in
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Key, name_of

# A relation is broken when a row is off it by this share of its terms' usual sizes.
_OFF = 1e-6


@dataclass(frozen=True)
class Obstacle:
    kind: Literal["missing", "unseen", "inestimable", "unlinked"]
    keys: tuple[Key, ...]
    rows: Array
    """Whether it stops each row of the chunk."""

    @property
    def reason(self) -> str:
        names = words.listed(dict.fromkeys(map(name_of, self.keys)))
        what = f"combination of {names}" if len(self.keys) > 1 else f"value of {names}"
        return {
            "missing": f"{names} is missing",
            "unseen": f"{self.keys[0]} has a level that the fit never saw",
            "inestimable": f"the fitted rows cannot give an estimate for this {what}",
            "unlinked": f"no fitted rows link these levels of {names}",
        }[self.kind]


def unknown_values(encoder: Encoder, chunk: Chunk) -> Iterator[Obstacle]:
    design, values = encoder.design, chunk.values
    for key in design.inputs:
        yield Obstacle("missing", (key,), missing_in(values[key]))
    for key, codes in encoder.codes(chunk).items():
        yield Obstacle("unseen", (key,), (codes < 0) & (values[key] >= 0))
    for effect in design.absorbed.effects if design.absorbed else ():
        codes = values[effect.key]
        unseen = (codes >= len(effect.masses)) | (effect.masses.take(codes, mode="clip") == 0)
        yield Obstacle("unseen", (effect.key,), unseen & (codes >= 0))


def unknown_combinations(model: Model, encoder: Encoder, chunk: Chunk) -> Iterator[Obstacle]:
    """Of rows whose values are all known: those whose prediction depends on an arbitrary choice."""
    design, values = model.design, chunk.values
    effects = design.absorbed.effects if design.absorbed else ()
    if split := {e.key: e.sets[values[e.key]] for e in effects if e.sets is not None}:
        yield Obstacle("unlinked", tuple(split), np.not_equal(*split.values()))
    if not model.redundant:
        return
    columns = encoder.full_columns(encoder.encode(chunk, target=False))[:-1]
    sizes, judged = model.working_sizes[:-1] / math.sqrt(model.mass), np.ones(len(chunk), bool)
    for effect in effects:
        sizes[1:] += np.abs(effect.shifts[:-1]).max(axis=1)
        if design.absorbed and design.absorbed.singletons:
            # A saved level of one row has lost its features, so there is nothing to compare with.
            judged &= effect.shifts[:-1, values[effect.key]].any(axis=0)
    relations = model.null_space.T
    usual = np.abs(relations) @ (sizes[:, None] + _OFF * np.abs(columns))
    broken = (np.abs(relations @ columns) > _OFF * usual) & judged
    for place in np.flatnonzero(broken.any(axis=1)).tolist():
        parts = np.abs(relations[place]) * sizes
        involved = [*np.flatnonzero(parts > _OFF * parts.sum()), model.redundant[place]]
        read = {key for column in involved for key in design.columns[column].keys}
        keys = [key for key in design.features if key in read]
        keys += [effect.key for effect in effects]
        yield Obstacle("inestimable", tuple(keys), broken[place])


def stopped_by(obstacles: list[Obstacle], rows: int) -> Array:
    stopped = np.zeros(rows, bool)
    for obstacle in obstacles:
        stopped |= obstacle.rows
    return stopped
