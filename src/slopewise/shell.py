"""Command-line words that can be pasted into bash, PowerShell and cmd alike."""

import re
import shlex
from collections.abc import Iterable

from slopewise.words import visible

_FLAG = re.compile("--[a-z][a-z-]*")
# A comma makes a list in PowerShell, and a backslash is an escape in bash.
_BARE = re.compile(r"[A-Za-z0-9_./:=+-]+")
# What bash or PowerShell would still act on between double quotes.
_ACTIVE = re.compile(r"""[`"“”„]|\$[\w{(\[$?!#@*^:-]|![^\s=]|\\(?:[\\$]|\Z)""")


def argument(text: str) -> str:
    """In double quotes where needed, or in single ones for the rare text that those cannot hold."""
    if _BARE.fullmatch(text):
        return text
    return shlex.quote(text) if _ACTIVE.search(text) else f'"{text}"'


def option(flag: str, value: str) -> str:
    return visible(command([flag, value]))


def command(words: Iterable[str]) -> str:
    """A value is joined to its option by "=" where it would pass for another, or vanish."""
    line: list[str] = []
    for word in words:
        if line and _FLAG.fullmatch(line[-1]) and word[:1] in ("", "-"):
            line[-1] += f"={argument(word)}"
        else:
            line.append(argument(word))
    return " ".join(line)
