"""Detectors by name."""

from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.score import Detector
from curate.detect.stored import SETTINGS_FILE, SHIPPED, read_detector
from curate.text.lexicon import Lexicon, load_lexicon

DEVICES = ("cpu", "cuda")


def load_detector(name: str = "default", lexicon: Lexicon | None = None, device: str = "cpu") -> Detector:
    """`name` is default, lexical, hf:ID[:LABEL], or a folder that `curate detector train` wrote."""
    name = str(name)
    if device not in DEVICES:
        raise CurateError(f"There is no device {device!r}. Choose from: {', '.join(DEVICES)}.")
    if name == "lexical":
        from curate.detect.lexical import Lexical

        if device != "cpu":
            raise CurateError("The lexical detector has no model to run on a GPU. Leave --device out.")
        return Lexical(lexicon or load_lexicon())
    if name.startswith("hf:"):
        from curate.detect.hub import HubClassifier

        return HubClassifier(name.removeprefix("hf:"), device)
    from curate.detect.cascade import Cascade

    return Cascade(name, *read_detector(trained_folder(name)), device)


def trained_folder(name: str) -> Path:
    folder = SHIPPED if name == "default" else Path(name).expanduser()
    if not (folder / SETTINGS_FILE).is_file():
        raise CurateError(
            f"There is no detector {name!r}. Give --detector one of: default, lexical, hf:ID[:LABEL], "
            f"or a folder that `curate detector train` wrote, which holds {SETTINGS_FILE}."
        )
    return folder


def fetch_detector() -> Path:
    """Fetch and prepare all that the default detector needs, and return its folder in the cache."""
    from curate.detect.compiled import compiled

    return compiled(read_detector(SHIPPED)[1])
