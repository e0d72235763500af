"""What long work is doing now, for whoever cares to show it."""

from dataclasses import dataclass


@dataclass
class Status:
    text: str = "Working"


STATUS = Status()


def announce(text: str) -> None:
    STATUS.text = text
