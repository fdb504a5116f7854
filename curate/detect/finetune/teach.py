"""`curate detector train` as a function. It checks all that it can before torch is imported."""

from collections.abc import Sequence
from pathlib import Path

from curate.base.errors import CurateError, require_extra
from curate.detect.detector import find_trained
from curate.detect.labels.marked import marked_rows
from curate.detect.labels.rows import Row, read_rows, with_known_groups
from curate.detect.neural.detector_files import SETTINGS_FILE, remove_confirming
from curate.text.lexicon.groups import Lexicon


def train_detector(
    folder: Path,
    lexicon: Lexicon,
    files: Sequence[Path] = (),
    marks: Sequence[Path] = (),
    *,
    start: str = "default",
    rebuild: bool = False,
    accurate: bool = False,
    epochs: int = 3,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Go on from the detector `start` with the user's rows; with none, or with `rebuild`, run the whole recipe.

    With `accurate`, train the large encoders on top of `start`.
    """
    if accurate and rebuild:
        raise CurateError("Give --rebuild first, and then --accurate with that folder as --start.")
    own = _own_rows(files, marks, lexicon)
    trained = find_trained(start) if accurate or (own and not rebuild) else None
    for module in ("torch", "sklearn"):
        require_extra("train", module, "Training a detector")
    _claim(folder, overwrite)
    from curate.detect.finetune import adapt
    from rebuild.detector import confirming_recipe, small_recipe

    if not trained:
        small_recipe.rebuild(folder, lexicon, own, seed)
    elif accurate:
        confirming_recipe.add_confirming(trained.folder, folder, lexicon, own, seed)
    else:
        adapt.adapt(trained, folder, own, epochs, seed)
    if not accurate and not (trained and trained.confirming_file):
        # It belonged to the detector that was overwritten.
        remove_confirming(folder)


def _own_rows(files: Sequence[Path], marks: Sequence[Path], lexicon: Lexicon) -> list[Row]:
    sources = [(path, read_rows(path)) for path in files] + [(path, marked_rows(path)) for path in marks]
    rows = [row for path, own in sources for row in with_known_groups(own, lexicon, path)]
    # The last word on a sentence counts, so a mark overrules a file.
    return list({(row.text, row.group): row._replace(stratum=row.stratum or "own") for row in rows}.values())


def _claim(folder: Path, overwrite: bool) -> None:
    if (folder / SETTINGS_FILE).exists() and not overwrite:
        raise CurateError(f"{folder} already holds a detector. Choose another folder, or give --overwrite.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CurateError(
            f"{folder} can't be made a folder ({error.strerror}). Give -o another path."
        ) from error
