"""The lexicon that a run used, kept in its folder so that later changes to the files can't reach it."""

import gzip
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json
from curate.base.paths import shipped
from curate.store.manifest import Manifest
from curate.store.names import LEXICON
from curate.text.lexicon.groups import Lexicon, earlier_lexicon, load_lexicon

FORMAT_VERSION = 1


def keep_lexicon(folder: Path, lexicon: Lexicon) -> None:
    content = {"language": lexicon.language.source, "groups": lexicon.texts, "slurs": lexicon.slur_texts}
    write_json(folder / LEXICON, {"format_version": FORMAT_VERSION, **content})


def lexicon_of(folder: Path, manifest: Manifest) -> Lexicon:
    """The lexicon that the run in `folder` used."""
    path = folder / LEXICON
    for lexicon in _candidates(path, [Path(name) for name in manifest.lexicons]):
        if lexicon.fingerprint == manifest.lexicon_fingerprint:
            return lexicon
    if manifest.lexicons and not path.exists():
        raise CurateError(
            f"{folder} holds no copy of its lexicon, and {', '.join(manifest.lexicons)} has changed or "
            "moved since. Restore that, or make the run again."
        )
    raise CurateError(f"{path} is missing or damaged. Restore it, or make the run again.")


def _candidates(path: Path, folders: list[Path]) -> Iterator[Lexicon]:
    """The fingerprint tells which is right, so one that can't be read is only passed over."""
    if path.exists():
        kept = read_versioned(path, "a run's lexicon", FORMAT_VERSION)
        with suppress(CurateError, AttributeError, KeyError, StopIteration, TypeError, ValueError):
            yield earlier_lexicon(path, kept["language"], kept["groups"], slur_texts=kept.get("slurs", ()))
    # The first release kept no copy in its runs, so the package keeps that release's lexicon.
    released = shipped("lexicons") / "released" / "first.json.gz"
    kept = json.loads(gzip.decompress(released.read_bytes()))
    with suppress(CurateError):
        yield earlier_lexicon(released, kept["language"], kept["groups"], folders)
    with suppress(CurateError):
        yield load_lexicon(folders)
