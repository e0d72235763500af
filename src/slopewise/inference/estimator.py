"""What an estimator of the covariance is."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

from slopewise.inference.covariance import Covariance
from slopewise.inference.index import Index
from slopewise.model.measures import Measurer, Measures
from slopewise.tables.chunks import Chunk, Table


class Estimator(ABC):
    """It travels to wherever the rows are, so it must not keep the index's table."""

    name: ClassVar[str]
    needs: ClassVar[Literal["order", "groups"]] = "order"
    """What its index is. One that needs neither ignores it."""

    def __init__(self, measurer: Measurer, index: Index) -> None:
        self.measurer, self.index_of = measurer, index.values

    @abstractmethod
    def summarise(self, rows: Measures) -> Any: ...

    @staticmethod
    def merge(left: Any, right: Any) -> Any:
        return left + right

    @abstractmethod
    def finish(self, summary: Any) -> Covariance: ...

    def over(self, table: Table) -> Any:
        """The summary of every row."""
        return table.fold(self._of_chunk, self.merge, self.measurer.encoder.lean_chunk_rows(2))

    def _of_chunk(self, chunk: Chunk) -> Any:
        return self.summarise(self.measurer.measure(chunk))
