"""Detectors by name."""

from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.large.pretrained import LARGE, LARGER
from curate.detect.large.stored import LARGE_SETTINGS_FILE, SHIPPED_LARGE, read_large
from curate.detect.score import Detector
from curate.detect.stored import SETTINGS_FILE, SHIPPED, read_detector
from curate.text.lexicon import Lexicon, load_lexicon

DEVICES = ("cpu", "cuda")
_SHIPPED = {"default": SHIPPED, "accurate": SHIPPED, "fast": SHIPPED / "fast"}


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
    small = read_detector(trained_folder(name))
    if large := large_folder(name):
        from curate.detect.large.accurate import Accurate

        return Accurate(name, small, *read_large(large), device)
    from curate.detect.cascade import Cascade

    return Cascade(name, *small, device)


def large_folder(name: str) -> Path | None:
    """Where the detector's large encoder is stored, if it has one."""
    if name == "accurate" and _is_shipped(name):
        return SHIPPED_LARGE
    folder = trained_folder(name)
    return folder if (folder / LARGE_SETTINGS_FILE).is_file() else None


def _is_shipped(name: str) -> bool:
    """A user's own detector in a folder named accurate or fast comes first."""
    return name == "default" or (name in _SHIPPED and not Path(name, SETTINGS_FILE).is_file())


def trained_folder(name: str) -> Path:
    folder = _SHIPPED[name] if _is_shipped(name) else Path(name).expanduser()
    if not (folder / SETTINGS_FILE).is_file():
        raise CurateError(
            f"There is no detector {name!r}. Give --detector one of: default, accurate, fast, lexical, "
            f"hf:ID[:LABEL], or a folder that `curate detector train` wrote, which holds {SETTINGS_FILE}."
        )
    return folder


def fetch_detector() -> Path:
    """Fetch and prepare all that the default detector needs, and return its folder in the cache."""
    from curate.detect.compiled import compiled

    return compiled(read_detector(SHIPPED)[1])


def fetch_accurate() -> list[Path]:
    """As `fetch_detector`, for the two large encoders."""
    from curate.detect.large.encoder import LargeEncoder

    _, weights = read_large(SHIPPED_LARGE)
    return [LargeEncoder(deberta, weights).folder for deberta in (LARGE, LARGER)]
