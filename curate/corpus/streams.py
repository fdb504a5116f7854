"""Bytes from a local or remote file, decompressed."""

import io
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast
from urllib.parse import unquote

from xopen import xopen

from curate.base.errors import CurateError

SAMPLE_BYTES = 1 << 20

_HUB_FILE = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@(refs/(?:convert|pr)/[^/]+|[^/]+))?/(.+)")
# Names mislead: browsers unpack a .gz and keep its name, and pandas suggests x.parquet.gzip for plain Parquet.
_UNCOMPRESSED = re.compile(rb'PAR1|ARROW1|\{\s*"')
# pzstd starts its files with such a frame, which xopen does not know as zstd.
_SKIPPABLE_ZSTD_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")


def is_remote(location: str) -> bool:
    return "://" in location


def s3_settings(environment: Mapping[str, str]) -> dict[str, str | None]:
    """Arrow finds AWS's usual credentials by itself, but ignores the variable that names another server."""
    return {
        "region": environment.get("AWS_REGION") or environment.get("AWS_DEFAULT_REGION"),
        "endpoint_override": environment.get("AWS_ENDPOINT_URL_S3") or environment.get("AWS_ENDPOINT_URL"),
    }


def is_hub_file(location: str) -> bool:
    return bool(_HUB_FILE.fullmatch(location))


@cache
def hub_copy(location: str, again: bool = False) -> Path:
    """Readers pass over a file more than once, so one on the Hub is read from a copy."""
    from curate.base.fetching.hub import hub_file

    dataset, revision, name = cast(re.Match[str], _HUB_FILE.fullmatch(location)).groups()
    return hub_file(location, dataset, name, revision and unquote(revision), "dataset", force_download=again)


def file_system(location: str) -> tuple[Any, str]:
    """An fsspec file system, and the path on it. Given S3's whole address, fsspec would cut it at a ? or #."""
    protocol, _, path = location.partition("://")
    return _file_system(protocol), path if protocol == "s3" else location


@cache
def _file_system(protocol: str) -> Any:
    """Arrow's S3 client is already installed, which fsspec's own is not."""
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
    if is_hub_file(location):
        return open(hub_copy(location), "rb")
    system, path = file_system(location)
    return cast(BinaryIO, io.BufferedReader(system.open(path, "rb"), SAMPLE_BYTES))


def decompressed(raw: BinaryIO) -> BinaryIO:
    """`raw` itself if it is not compressed."""
    start = raw.peek(8) if hasattr(raw, "peek") else b""
    if _UNCOMPRESSED.match(start):
        return raw
    format = "zst" if _SKIPPABLE_ZSTD_FRAME.match(start) else None
    return cast(BinaryIO, xopen(raw, "rb", threads=0, format=format))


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


def concatenate(parts: Sequence[Path], target: Path) -> None:
    """Every one of the compressions allows its streams to be laid end to end."""
    with open(target, "wb") as joined:
        for part in parts:
            with open(part, "rb") as file:
                shutil.copyfileobj(file, joined)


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
