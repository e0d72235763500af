"""Paths, pipes and compressed files as plain files that can be read more than once."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from slopewise import limits
from slopewise.errors import DataError, LimitError
from slopewise.tables.execution.spool import needing_room
from slopewise.tables.sources import formats
from slopewise.words import listed, quoted

COPY_BYTES = 2**20
_COMPRESSED: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2,
    rb"\xfd7zXZ\x00": lzma,
}
_DAMAGED = (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile)
_WORKBOOK_MEMBER = re.compile(r"xl/.*|content\.xml|\[Content_Types]\.xml")
_NO_TABLE = re.compile(r"(?i)(?:^|/)(?:__MACOSX/|\.|readme|licen[cs]e)|/$")


@dataclass(frozen=True)
class File:
    name: str
    """What the user calls it."""
    path: str
    size: int
    modified: int

    @classmethod
    def at(cls, name: str, path: str) -> "File":
        status = os.stat(path)
        return cls(name, os.path.abspath(path), status.st_size, status.st_mtime_ns)

    def read(self, start: int, size: int) -> bytes:
        try:
            with open(self.path, "rb") as stream:
                stream.seek(start)
                return stream.read(size)
        except OSError as error:
            raise _unreadable(self.name, error) from error

    def require_unchanged(self) -> None:
        if not os.path.exists(self.path) or File.at(self.name, self.path) != self:
            raise DataError(
                f"{self.name} changed while it was being read. Wait until it is complete, "
                "or work on a copy."
            )


def _unreadable(name: str, error: OSError) -> DataError:
    return DataError(f"Cannot read {name}: {error.strerror or error}. Check the path.")


def line_too_long(name: str) -> LimitError:
    return LimitError(
        f"{name} has a line of more than {limits.LINE_BYTES // 2**20} MB, which is the limit. "
        "Check that it is a table, with one row to a line."
    )


def open_file(path: str) -> File:
    try:
        if path == "-":
            file = _copy_stream("standard input", sys.stdin.buffer)
        elif os.path.isfile(path):
            file = File.at(path, path)
        else:
            with open(path, "rb") as stream:
                file = _copy_stream(path, stream)
        if codec := _codec_of(file.read(0, formats.START_BYTES)):
            with codec.open(file.path) as unpacked:
                file = _copy_stream(file.name, unpacked)
        elif file.read(0, 4) == b"PK\x03\x04":
            file = _unzipped(file)
    except _DAMAGED as error:
        raise DataError(f"{path} is damaged or cut short ({error}). Fetch it again.") from error
    except OSError as error:
        raise _unreadable(path, error) from error
    if not file.size:
        raise DataError(f"{file.name} is empty. Export it again, with a header and rows.")
    return file


def _codec_of(start: bytes) -> Any:
    return next((codec for magic, codec in _COMPRESSED.items() if re.match(magic, start)), None)


def _unzipped(file: File) -> File:
    """The one table in a zip archive. A workbook is such an archive too, and stays whole."""
    with zipfile.ZipFile(file.path) as archive:
        if any(map(_WORKBOOK_MEMBER.fullmatch, archive.namelist())):
            return file
        members = [name for name in archive.namelist() if not _NO_TABLE.search(name)]
        if len(members) != 1:
            raise DataError(
                f"{file.name} holds {listed(map(quoted, members)) or 'no table'}. "
                "Unpack it, and name the file to read."
            )
        try:
            with archive.open(members[0]) as unpacked:
                return _copy_stream(file.name, unpacked)
        except RuntimeError as error:
            raise DataError(
                f"{file.name} has a password or an unusual compression. Unpack it first."
            ) from error


def _copy_stream(name: str, stream: IO[bytes]) -> File:
    return private_copy(name, iter(partial(stream.read, COPY_BYTES), b""))


def private_copy(name: str, blocks: Iterable[bytes]) -> File:
    """A temporary file that only this user can read, removed with the returned object."""
    with needing_room():
        descriptor, path = tempfile.mkstemp(prefix="slopewise-")
    try:
        with open(descriptor, "wb", buffering=0) as copy:
            is_text, since_line_end = False, 0
            for block in blocks:
                if not copy.tell():
                    is_text = formats.reader_of(block) == formats.TEXT and not _codec_of(block)
                ends_line = b"\n" in block or b"\r" in block
                since_line_end = 0 if ends_line else since_line_end + len(block)
                if is_text and since_line_end > limits.LINE_BYTES:
                    raise line_too_long(name)
                with needing_room():
                    while block:
                        block = block[copy.write(block) :]
        file = File.at(name, path)
    except BaseException:
        os.unlink(path)
        raise
    weakref.finalize(file, os.unlink, path)
    return file
