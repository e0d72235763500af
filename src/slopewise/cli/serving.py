"""The command that starts the local page."""

import gc
import os
from typing import Annotated

import typer

from slopewise.errors import DataError

_USUAL_GC_THRESHOLD = 700


def app(
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="A table to open.")] = None,
    port: Annotated[int, typer.Option(metavar="N", help="The default is any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, or only print its address.")] = True,
) -> None:
    """Open a page in the browser that does all this with no terminal.

    \b
    Examples:
      slopewise app
      slopewise app flats.xlsx
    """
    from slopewise.web.serving import serve

    if data is not None and not os.path.exists(os.path.expanduser(data)):
        raise DataError(f"There is no file {data}. Check the name, or drop the file on the page.")
    gc.set_threshold(_USUAL_GC_THRESHOLD)  # Unlike the other commands, this one lasts.
    serve(data, port, browser=browser)
