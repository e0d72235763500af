"""`scipy.special`, loaded on first use: it is a quarter of the start-up, and reading needs none."""

import importlib
import sys
import threading
from typing import Any

_MODULE = "scipy.special"


def load_meanwhile() -> None:
    """Start loading it beside other work, such as parsing, that leaves the interpreter free."""
    if _MODULE not in sys.modules:
        threading.Thread(target=importlib.import_module, args=[_MODULE]).start()


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    function = globals()[name] = getattr(importlib.import_module(_MODULE), name)
    return function
