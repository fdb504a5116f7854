"""spaCy's English model: installed on first use, loaded on demand, and run in flat memory."""

import importlib.util
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from curate.base.errors import CurateError
from curate.base.paths import cache_dir

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_MODEL = "en_core_web_sm"
_VERSION = "3.8.0"
_ARCHIVE = f"spacy-model-{_MODEL}-{_VERSION}-pyhd8ed1ab_0.conda"
_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"
_TEXTS_PER_ZONE = 32


class Parser:
    """`model` is an installed spaCy package or a model's folder; the default is the small English model."""

    def __init__(self, model: str | None = None) -> None:
        self._model = model

    def prepare(self) -> str:
        """Fetch the model if need be, and return what `spacy.load` takes. Call it before workers start."""
        if self._model is None:
            return _MODEL if importlib.util.find_spec(_MODEL) else str(_cached_model())
        installed = self._model.isidentifier() and importlib.util.find_spec(self._model)
        if not installed and not Path(self._model, "config.cfg").is_file():
            raise CurateError(
                f"{self._model} is neither an installed spaCy model nor a model's folder. "
                "Install it, or leave out --spacy-model."
            )
        return self._model

    def parse(self, texts: Iterable[str], *, entities: bool = False, syntax: bool = True) -> Iterator["Doc"]:
        """Tag each text. A Doc is valid only until the next is asked for: its words are then forgotten."""
        skipped = ["ner"] * (not entities) + ["parser"] * (not syntax)
        texts = iter(texts)
        while some := list(islice(texts, _TEXTS_PER_ZONE)):
            nlp = _load(self.prepare())
            with nlp.memory_zone():
                yield from nlp.pipe(some, disable=skipped)


@cache
def _load(model: str) -> "Language":
    with _hidden("torch"):
        import spacy

        try:
            return spacy.load(model, exclude=["senter", "lemmatizer"])
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise CurateError(
                f"spaCy can't load {model} ({cause}). Name another with --spacy-model."
            ) from error


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    """spaCy imports torch wherever it is installed, at a cost of seconds and 180 MB."""
    if module in sys.modules:
        yield
        return
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[module]


def _cached_model() -> Path:
    folder = cache_dir() / f"{_MODEL}-{_VERSION}"
    if not folder.is_dir():
        from filelock import FileLock

        from curate.base.download import cached

        archive = cached(f"{_channel_url()}/noarch/{_ARCHIVE}", _ARCHIVE, _SHA256)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _unpack(archive, folder)
    return folder


def _channel_url() -> str:
    """conda-forge's address, or `CURATE_CONDA_MIRROR`."""
    if mirror := os.environ.get("CURATE_CONDA_MIRROR"):
        return mirror.rstrip("/")
    # py-rattler can crash as Python exits, so it gets a process of its own, whose status is ignored.
    code = "import rattler; print(rattler.Channel('conda-forge').base_url, flush=True)"
    url = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip()
    if not url:
        raise CurateError(f"py-rattler is needed to find {_MODEL}. Install it, or give --spacy-model.")
    return url.rstrip("/")


def _unpack(archive: Path, folder: Path) -> None:
    """A .conda file is a zip that holds the package as a zstd tar."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        try:
            with zipfile.ZipFile(archive) as outer:
                packed = pa.BufferReader(outer.read(f"pkg-{archive.stem}.tar.zst"))
            with tarfile.open(fileobj=pa.CompressedInputStream(packed, "zstd"), mode="r|") as inner:
                inner.extractall(scratch, filter="data")
        except (zipfile.BadZipFile, KeyError, tarfile.TarError) as error:
            raise CurateError(f"{archive} is damaged ({error}). Delete it, and run this again.") from error
        Path(scratch, "site-packages", _MODEL, folder.name).rename(folder)
