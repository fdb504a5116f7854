"""Detectors by name."""

from pathlib import Path
from typing import NamedTuple

from curate.base.errors import CurateError
from curate.detect.large.stored import ACCURATE_SETTINGS_FILE, LARGE_SETTINGS_FILE, read_large
from curate.detect.score import Detector
from curate.detect.stored import SETTINGS_FILE, SHIPPED, read_detector
from curate.text.lexicon import Lexicon, load_lexicon

DEVICES = ("cpu", "cuda")


class Trained(NamedTuple):
    """Where a trained detector is stored."""

    folder: Path
    # The settings of its confirming encoders, if it has any.
    confirming_file: str | None


_SHIPPED = {
    "default": Trained(SHIPPED, LARGE_SETTINGS_FILE),
    "accurate": Trained(SHIPPED, ACCURATE_SETTINGS_FILE),
    "fast": Trained(SHIPPED, None),
}


def load_detector(name: str = "default", lexicon: Lexicon | None = None, device: str = "cpu") -> Detector:
    """`name` is default, accurate, fast, lexical, hf:ID[:LABEL], or a trained detector's folder."""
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
    folder, confirming_file = find_trained(name)
    if confirming_file:
        from curate.detect.confirmed import Confirmed

        return Confirmed(name, read_detector(folder), *read_large(folder, confirming_file), device)
    from curate.detect.cascade import Cascade

    return Cascade(name, *read_detector(folder), device)


def find_trained(name: str) -> Trained:
    """A user's own detector in a folder named accurate or fast comes before the shipped one."""
    folder = Path(name).expanduser()
    is_users = name != "default" and (folder / SETTINGS_FILE).is_file()
    if is_users:
        return Trained(folder, LARGE_SETTINGS_FILE if (folder / LARGE_SETTINGS_FILE).is_file() else None)
    if name not in _SHIPPED:
        raise CurateError(
            f"There is no detector {name!r}. Give --detector one of: default, accurate, fast, lexical, "
            f"hf:ID[:LABEL], or a folder that `curate detector train` wrote, which holds {SETTINGS_FILE}."
        )
    return _SHIPPED[name]


def fetch_detector(name: str) -> None:
    """Fill the cache with all that a shipped detector needs, and that any trained from it will."""
    from curate.detect.confirmed import Confirmed

    folder, confirming_file = _SHIPPED[name]
    Confirmed(name, read_detector(folder), *read_large(folder, str(confirming_file)))
