"""The tables that the page may read: its uploads, the examples, and one named at the start."""

import re
import secrets
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

import polars as pl

from slopewise import limits
from slopewise.errors import LimitError
from slopewise.teaching import datasets
from slopewise.web.jobs import Table

EXAMPLES = {
    "Hours of study and scores": ("study.csv", datasets.STUDY, "score ~ hours"),
    "Rents of flats": ("flats.csv", datasets.FLATS, "rent ~ rooms + central"),
    **{
        f"Anscombe {name}": (f"anscombe-{name}.csv", columns, "y ~ x")
        for name, columns in datasets.ANSCOMBE.items()
    },
}


class Shelf:
    """A table is known by a random key. Nothing that a browser sends is used as a path."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.tables = folder, dict[str, Table]()

    def add(self, table: Table) -> str:
        self.tables[key := secrets.token_urlsafe(12)] = table
        return key

    def _place_for(self, name: str) -> Table:
        (folder := self._folder / secrets.token_hex(8)).mkdir()
        return Table(folder, re.sub(r"[^\w .()+,-]", "_", name)[-60:].strip("-. ") or "table")

    def example(self, title: str) -> str:
        name, columns, _ = EXAMPLES[title]
        table = self._place_for(name)
        pl.DataFrame(columns, strict=False).write_csv(table.folder / table.name)
        return self.add(table)

    async def upload(self, name: str, declared: int, blocks: AsyncIterator[bytes]) -> str:
        _require_size(declared)
        table = self._place_for(name)
        try:
            with open(table.folder / table.name, "xb") as stream:
                async for block in blocks:
                    _require_size(stream.tell() + len(block))
                    stream.write(block)
        except BaseException:
            shutil.rmtree(table.folder)
            raise
        return self.add(table)


def _require_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise too_large()


def too_large() -> LimitError:
    return LimitError(
        f"An upload may be {limits.UPLOAD_BYTES // 2**20} MB. For a larger file, name it at the "
        "start: slopewise app FILE."
    )
