"""A study's folder: who may write it, and which of its trainings are still to do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from curate.base.claim import FolderKind
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json
from curate.study.design import Study
from curate.study.study_results import StudyResults
from curate.study.train.arm_training import Training, devices, read_record

FORMAT_VERSION = 2
_RESULTS = "study.json"
_FOLDER = FolderKind("a study", _RESULTS)


@contextmanager
def claimed(output: Path, study: Study, overwrite: bool) -> Iterator[None]:
    """Hold `output` for this study. One that was run there before may grow, and keeps its finished arms."""
    with _FOLDER.claim(output, overwrite) as marker:
        if marker is None:
            write_json(output / _RESULTS, {"format_version": FORMAT_VERSION, "finished": False})
        elif not overwrite:
            _check_grows(output, study)
        yield


def write_results(output: Path, results: StudyResults) -> None:
    write_json(output / _RESULTS, results)


def read_results(output: Path) -> StudyResults | None:
    """None until the study has finished."""
    stored = read_versioned(output / _RESULTS, "a study's results", FORMAT_VERSION)
    return cast(StudyResults, stored) if "experiments" in stored else None


def _check_grows(output: Path, study: Study) -> None:
    stored = read_results(output)
    names = {setup.name for setup in study.setups} | set(study.method_names)
    for experiment in stored["experiments"] if stored else ():
        for name in (experiment["name"], *(treatment["name"] for treatment in experiment["treatments"])):
            if name not in names:
                raise CurateError(
                    f"{output} holds results for {name}, which this study lacks. "
                    "Choose another folder with -o, or replace its report with --overwrite."
                )


def unfinished(trainings: Sequence[Training], overwrite: bool) -> list[Training]:
    """The trainings to run or resume. With `overwrite`, that includes any made with other settings."""
    records = [read_record(training.folder) for training in trainings]
    wanted = {}
    if not all(record and record["finished"] for record in records) or overwrite:
        # New arms must take steps of the same size as those that they will be compared with.
        wanted = {"number of devices": devices(trainings[0].arguments())}
    pending = []
    for training, record in zip(trainings, records, strict=True):
        if record:
            stored = record["settings"] | dict.fromkeys(wanted, record["devices"])
            if difference := _difference(stored, training.settings | wanted):
                if not overwrite:
                    raise CurateError(
                        f"{training.folder} was trained with {difference}. "
                        "Choose another folder with -o, or retrain what differs with --overwrite."
                    )
            elif record["finished"]:
                continue
        pending.append(training)
    return pending


def _difference(stored: Mapping[str, object], wanted: Mapping[str, object]) -> str | None:
    # The text comes last, since most other settings change it too.
    for name in sorted({*stored, *wanted}, key=lambda name: (name == "training text", name)):
        old, new = stored.get(name), wanted.get(name)
        if old != new:
            if name in ("training text", "base weights"):
                return f"other {name}"
            return f"{name} {'unset' if old is None else old}, not {'unset' if new is None else new}"
    return None
