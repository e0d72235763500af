"""What every result can do: print itself, and give its JSON document."""

from abc import ABC, abstractmethod
from typing import Any

from slopewise.views.page import Page


class Shown(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @abstractmethod
    def show_on(self, page: Page) -> None:
        """Write what the command prints."""

    def __repr__(self) -> str:
        page = Page()
        self.show_on(page)
        return str(page)
