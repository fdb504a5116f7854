"""Standard output that takes any character, and says that it is the one at fault when it can't be written."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from curate.base.errors import CurateError


@contextmanager
def checked_stdout() -> Iterator[None]:
    """It is flushed as the block ends, while a failure can still be told in one line."""
    stream = sys.stdout
    if stream is not sys.__stdout__ or not isinstance(stream, io.TextIOWrapper):
        yield
        return
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
    else:
        raw = _Redirected(stream.fileno(), "w", closefd=False)
        stream = io.TextIOWrapper(
            io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True
        )
    with redirect_stdout(stream):
        try:
            yield
        finally:
            stream.flush()


class _Redirected(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # What is still buffered goes nowhere, or it would fail again as Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise CurateError(
                f"Standard output can't be written ({error.strerror}). Free some space, or send it elsewhere."
            ) from error
