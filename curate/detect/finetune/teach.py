"""`curate detector train` as a function. It checks all that it can before torch is imported."""

from collections.abc import Sequence
from pathlib import Path

from curate.base.claim import FolderKind, another_job
from curate.base.errors import CurateError, require_extra
from curate.detect.labels.marked import marked_rows
from curate.detect.labels.rows import Row, read_rows, with_known_groups
from curate.detect.neural.detector_files import (
    CONFIRMING_SETTINGS_FILE,
    CONFIRMING_WEIGHTS_FILE,
    SETTINGS_FILE,
    WEIGHTS_FILE,
    remove_confirming,
)
from curate.detect.trained import find_trained
from curate.text.lexicon.groups import Lexicon

DETECTOR_FOLDER = FolderKind(
    "a detector", SETTINGS_FILE, files=(WEIGHTS_FILE, CONFIRMING_SETTINGS_FILE, CONFIRMING_WEIGHTS_FILE)
)


def train_detector(
    folder: Path,
    lexicon: Lexicon,
    files: Sequence[Path] = (),
    marks: Sequence[Path] = (),
    *,
    start: str = "default",
    epochs: int = 3,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Go on from the detector `start` with the user's rows."""
    own = own_rows(files, marks, lexicon)
    if not own:
        raise CurateError(
            "There is nothing to learn from. Give a JSONL file of labelled rows, or --marks. "
            "To rebuild the shipped weights, see rebuild/README.md in the source."
        )
    trained = find_trained(start)
    for module in ("torch", "sklearn"):
        require_extra("train", module, "Training a detector")
    with DETECTOR_FOLDER.claim(folder, overwrite) as stored:
        if stored and not overwrite:
            raise another_job(f"{folder} already holds a detector")
        from curate.detect.finetune.adapt import adapt

        adapt(trained, folder, own, epochs, seed)
        if stored and not trained.confirming_file:
            # It belonged to the detector that was overwritten.
            remove_confirming(folder)


def own_rows(files: Sequence[Path], marks: Sequence[Path], lexicon: Lexicon) -> list[Row]:
    sources = [(path, read_rows(path)) for path in files] + [(path, marked_rows(path)) for path in marks]
    rows = [row for path, own in sources for row in with_known_groups(own, lexicon, path)]
    # The last word on a sentence counts, so a mark overrules a file.
    return list({(row.text, row.group): row._replace(stratum=row.stratum or "own") for row in rows}.values())
