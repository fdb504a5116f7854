"""The shipped detectors, and those that `curate detector train` wrote."""

from pathlib import Path
from typing import NamedTuple

from curate.base.errors import CurateError
from curate.detect.detector import Detector
from curate.detect.neural.deberta import DEBERTA_LARGE
from curate.detect.neural.detector_files import (
    ACCURATE_SETTINGS_FILE,
    CONFIRMING_SETTINGS_FILE,
    SETTINGS_FILE,
    SHIPPED,
    read_confirming,
    read_detector,
)


class Trained(NamedTuple):
    """Where a trained detector is stored."""

    folder: Path
    # The settings of its confirming encoders, if it has any.
    confirming_file: str | None


_SHIPPED = {
    "default": Trained(SHIPPED, CONFIRMING_SETTINGS_FILE),
    "accurate": Trained(SHIPPED, ACCURATE_SETTINGS_FILE),
    "fast": Trained(SHIPPED, None),
}


def find_trained(name: str) -> Trained:
    """A user's own detector in a folder named accurate or fast comes before the shipped one."""
    folder = Path(name).expanduser()
    if name != "default" and (folder / SETTINGS_FILE).is_file():
        return Trained(
            folder, CONFIRMING_SETTINGS_FILE if (folder / CONFIRMING_SETTINGS_FILE).is_file() else None
        )
    if name not in _SHIPPED:
        raise CurateError(
            f"There is no detector {name!r} that was trained. Give {', '.join(_SHIPPED)}, "
            f"or a folder that `curate detector train` wrote, which holds {SETTINGS_FILE}."
        )
    return _SHIPPED[name]


def load_trained(name: str, device: str) -> Detector:
    return _loaded(name, find_trained(name), device)


def fetch_detectors(*, large: bool) -> None:
    """Fill the cache with all that the shipped detectors need, and that any trained from them will.

    Only accurate detectors that users trained with the first release have the `large` encoder.
    """
    _loaded("default", _SHIPPED["default"], "cpu")
    if large:
        DEBERTA_LARGE.tokenizer_file()
        DEBERTA_LARGE.weights_file()


def _loaded(name: str, trained: Trained, device: str) -> Detector:
    folder, confirming_file = trained
    if confirming_file:
        from curate.detect.neural.confirmed import Confirmed

        return Confirmed(name, read_detector(folder), *read_confirming(folder, confirming_file), device)
    from curate.detect.neural.cascade import Cascade

    return Cascade(name, *read_detector(folder), device)
