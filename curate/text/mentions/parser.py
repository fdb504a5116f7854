"""spaCy's English model: installed on first use, loaded on demand, and run in flat memory."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from curate.base.errors import CurateError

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
            nlp = _load(self._model)
            with nlp.memory_zone():
                yield from nlp.pipe(some, disable=skipped)


@cache
def _load(wanted: str | None) -> "Language":
    model = Parser(wanted).prepare()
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
    from curate.base.fetching.cache import cached_folder

    return cached_folder(f"{_MODEL}-{_VERSION}", _install, megabytes=50)


def _install(folder: Path) -> None:
    from curate.base.fetching.download import cached

    channel = os.environ.get("CURATE_CONDA_MIRROR") or _rattler("print(Channel('conda-forge').base_url)")
    archive = cached(f"{channel.rstrip('/')}/noarch/{_ARCHIVE}", _ARCHIVE, _SHA256)
    with tempfile.TemporaryDirectory(dir=folder) as package:
        _rattler("extract(*sys.argv[1:])", str(archive), package)
        for part in Path(package, "site-packages", _MODEL, f"{_MODEL}-{_VERSION}").iterdir():
            part.rename(folder / part.name)


def _rattler(statement: str, *arguments: str) -> str:
    """py-rattler can crash as Python exits, so it gets a process of its own, which skips that part."""
    imports = "import os, sys; from rattler import Channel; from rattler.package_streaming import extract"
    program = f"{imports}; {statement}; os._exit(0)"
    done = subprocess.run(
        [sys.executable, "-uP", "-X", "utf8", "-c", program, *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise CurateError(
            f"py-rattler could not install {_MODEL} ({cause}). Fix that, or give --spacy-model."
        )
    return done.stdout.strip()
