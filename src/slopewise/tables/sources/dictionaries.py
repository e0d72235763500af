"""The order of a category's levels in Arrow and Parquet, which Polars forgets.

It decides the baseline. Only pyarrow reads it, and pyarrow is optional.
"""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

Reader = Callable[[str, int], pl.Enum | None]
"""From a file's path and a column's place to its levels, if their order was chosen."""


def is_ordered(column: Any) -> bool:
    return bool(getattr(getattr(column, "type", None), "ordered", False))


def with_order(schema: Any) -> list[int]:
    """pandas and R keep any category's order. Other writers list levels as they meet them."""
    keeps_order = bool({b"pandas", b"r"} & set(getattr(schema, "metadata", None) or ()))
    return [
        place
        for place, field in enumerate(schema)
        if is_ordered(field) or (keeps_order and hasattr(field.type, "ordered"))
    ]


def levels_of(columns: Iterable[Any]) -> pl.Enum:
    levels: dict[str, None] = {}
    for column in columns:
        for chunk in getattr(column, "chunks", [column]):
            levels |= dict.fromkeys(pl.Series(chunk.dictionary).cast(pl.String).drop_nulls())
    return pl.Enum(list(levels))


def in_parquet(path: str, place: int) -> pl.Enum | None:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        if place not in with_order(file.schema_arrow):
            return None
        names = [file.schema_arrow.names[place]]
        return levels_of(file.read_row_group(n, names)[0] for n in range(file.num_row_groups))


def in_arrow_file(path: str, place: int) -> pl.Enum | None:
    from pyarrow import ipc

    with ipc.open_file(path, options=ipc.IpcReadOptions(included_fields=[place])) as file:
        batches = map(file.get_batch, range(file.num_record_batches))
        return levels_of(batch[0] for batch in batches) if with_order(file.schema) else None


def in_arrow_stream(path: str, place: int) -> pl.Enum | None:
    from pyarrow import ipc

    with ipc.open_stream(path, options=ipc.IpcReadOptions(included_fields=[place])) as stream:
        return levels_of(batch[0] for batch in stream) if with_order(stream.schema) else None
