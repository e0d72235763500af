"""The entry point, which sets the process up before anything slow is imported."""

import gc
import io
import os
import signal
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # As an exception, so that temporary and half-written files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Importing the libraries makes many objects and no garbage; collecting costs a fifth of a run.
    gc.set_threshold(500_000)
    # Idle BLAS threads would otherwise spin, on cores that the reading needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from slopewise.cli.app import app
    from slopewise.cli.output import errors_as_messages

    try:
        with errors_as_messages():
            app(prog_name="slopewise")
    finally:
        gc.freeze()
