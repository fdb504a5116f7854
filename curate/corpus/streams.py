"""Bytes from a local or remote file, decompressed."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, BinaryIO, NamedTuple, cast

from xopen import xopen

from curate.base.errors import CurateError

SAMPLE_BYTES = 1 << 20


def is_remote(location: str) -> bool:
    return "://" in location


def s3_settings(environment: Mapping[str, str]) -> dict[str, str | None]:
    """Arrow finds AWS's usual credentials by itself, but ignores the variable that names another server."""
    return {
        "region": environment.get("AWS_REGION") or environment.get("AWS_DEFAULT_REGION"),
        "endpoint_override": environment.get("AWS_ENDPOINT_URL_S3") or environment.get("AWS_ENDPOINT_URL"),
    }


@cache
def file_system(protocol: str) -> Any:
    """An fsspec file system. Arrow's S3 client is already installed, which fsspec's own is not."""
    if protocol == "s3":
        from fsspec.implementations.arrow import ArrowFSWrapper
        from pyarrow.fs import S3FileSystem

        return ArrowFSWrapper(S3FileSystem(**s3_settings(os.environ)), skip_instance_cache=True)
    import fsspec

    try:
        return fsspec.filesystem(protocol)
    except (ImportError, ValueError) as error:
        raise CurateError(
            f"{protocol}:// addresses can't be opened ({_one_line(error)}). Download the files and give their path."
        ) from error


def open_raw(location: str) -> BinaryIO:
    if not is_remote(location):
        return open(location, "rb")
    remote = file_system(location.partition("://")[0]).open(location, "rb")
    return cast(BinaryIO, io.BufferedReader(remote, SAMPLE_BYTES))


def decompressed(raw: BinaryIO) -> BinaryIO:
    """`raw` itself if it is not compressed."""
    return cast(BinaryIO, xopen(raw, "rb", threads=0))


class Opened(NamedTuple):
    raw: BinaryIO
    data: BinaryIO

    @property
    def is_plain(self) -> bool:
        return self.data is self.raw

    def offset(self) -> int:
        """How far into the stored file the reading has come."""
        return self.raw.tell()


@contextmanager
def opened(location: str) -> Iterator[Opened]:
    with open_raw(location) as raw, decompressed(raw) as data:
        yield Opened(raw, data)


def head(location: str, size: int = SAMPLE_BYTES) -> bytes:
    with opened(location) as file:
        return file.data.read(size)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what a file system, a decompressor or a format's library raises into a one-line error."""
    try:
        yield
    except CurateError:
        raise
    except FileNotFoundError as error:
        raise CurateError(f"{name} does not exist. Check the path.") from error
    except PermissionError as error:
        raise CurateError(f"{name} can't be read (permission denied). Check who may read it.") from error
    except UnicodeDecodeError as error:
        raise CurateError(
            f"{name} holds text that is not {error.encoding}. Save it again as UTF-8."
        ) from error
    except Exception as error:
        # Each library has errors of its own; a built-in one of any other kind is a bug of ours.
        if type(error).__module__ == "builtins" and not isinstance(error, OSError | EOFError | UnicodeError):
            raise
        cure = "Check the address, your access, and that the file is whole." if is_remote(name) else None
        raise CurateError(
            f"{name} can't be read ({_one_line(error)}). "
            + (cure or "It may be cut short or damaged: copy or download it again.")
        ) from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
