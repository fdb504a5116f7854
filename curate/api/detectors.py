"""Teaching a detector, and measuring one."""

import os
from pathlib import Path
from typing import Any

from curate.api.options import PathLike, Paths, local_paths
from curate.base.errors import CurateError
from curate.detect.detector import kinds_to_drop, load_detector
from curate.text.lexicon.groups import load_lexicon


def train_detector(
    files: Paths = (),
    *,
    marks: Paths = (),
    output: PathLike = "detector",
    start: PathLike = "default",
    epochs: int = 3,
    seed: int = 0,
    lexicons: Paths = (),
    overwrite: bool = False,
) -> Path:
    """As `curate detector train`. Returns the new detector's folder."""
    from curate.detect.finetune import teach

    teach.train_detector(
        Path(output),
        load_lexicon(local_paths(lexicons)),
        local_paths(files),
        local_paths(marks),
        start=os.fspath(start),
        epochs=epochs,
        seed=seed,
        overwrite=overwrite,
    )
    return Path(output)


def evaluate_detector(
    files: Paths = (),
    *,
    detector: PathLike = "default",
    marks: Paths = (),
    threshold: float | None = None,
    associations: bool = False,
    device: str = "cpu",
    llm_url: str | None = None,
    lexicons: Paths = (),
) -> dict[str, Any]:
    """What `curate detector eval --json` prints."""
    from curate.detect.labels.evaluation import evaluate_files
    from curate.detect.labels.marked import marked_precision

    if marks and (files or associations or threshold is not None or detector != "default"):
        raise CurateError(
            "--marks measures the run that was marked. Leave out files, --associations, --detector and --threshold."
        )
    if marks:
        return marked_precision(local_paths(marks))
    lexicon = load_lexicon(local_paths(lexicons))
    loaded = load_detector(os.fspath(detector), lexicon, device, llm_url)
    kinds = kinds_to_drop(associations=associations)
    return evaluate_files(loaded, local_paths(files), lexicon, threshold, kinds)
