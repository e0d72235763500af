"""What every result can do: print itself, and give its JSON document."""

from abc import ABC, abstractmethod
from typing import Any

from slopewise.views.page import Page


class Text(str):
    """Text that a prompt or a notebook shows as it would print."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class Shown(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @abstractmethod
    def show_on(self, page: Page) -> None:
        """Write what the command prints."""

    def details(self) -> str:
        """What the command prints with `--details`."""
        return self._written_on(Page(details=True))

    def __repr__(self) -> str:
        return str(self._written_on(Page()))

    def _written_on(self, page: Page) -> Text:
        self.show_on(page)
        return Text(page)
