"""Where a job's corpus and its other results go."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from curate.base.errors import CurateError
from curate.corpus.output import (
    OutputFormat,
    merging_splits,
    mirror_format,
    mirror_path,
    parse_format,
)
from curate.corpus.source import Source
from curate.store.manifest import Output, OutputKind
from curate.store.names import DATA, WORK


@dataclass(frozen=True)
class Destination:
    # Absolute, for workers; `shown` is the run folder as the user named it.
    run: Path
    shown: Path
    kind: OutputKind
    format: OutputFormat
    # The folder or the file of the corpus.
    corpus: Path | None
    splits: tuple[str, ...] = ()

    @property
    def work(self) -> Path:
        """Markers, locks, surveys and staged files. It goes when the run is finished."""
        return self.run / WORK

    @property
    def locks(self) -> Path:
        return self.work / "locks"

    @property
    def keeps_types(self) -> bool:
        return self.kind != "mirror" and self.format.kind.keeps_types

    @classmethod
    def of_run(cls, run: Path, shown: Path, output: Output) -> "Destination":
        corpus = (run / output.path).resolve() if output.path else None
        format = parse_format(output.format or "parquet")
        return cls(run, shown, output.kind, format, corpus, tuple(output.splits))

    def holding(self, splits: tuple[str, ...]) -> "Destination":
        if len(splits) > 1 and self.kind in ("file", "stdout"):
            raise CurateError(
                f"{merging_splits(self.corpus.name if self.corpus else '-', splits)} "
                "Give -o a folder, or give one split's files as the input."
            )
        return replace(self, splits=splits)

    def format_for(self, source: Source) -> OutputFormat:
        return mirror_format(source) if self.kind == "mirror" else self.format

    def file_for(self, part: str, source: Source) -> Path:
        return (
            self.corpus / mirror_path(source)
            if self.corpus and self.kind == "mirror"
            else self.part_file(part, source.split_name)
        )

    def part_file(self, part: str, split: str) -> Path:
        """The parts of a single file wait in `work` to be joined."""
        folder = self.corpus if self.corpus and self.kind == "folder" else self.work / DATA
        return folder / (split if len(self.splits) > 1 else "") / f"{part}{self.format.suffix}"

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.run)).as_posix()

    def to_output(self) -> Output:
        format = None if self.kind in ("mirror", "none") else self.format.name
        path = self.relative(self.corpus) if self.corpus else None
        return Output(self.kind, format, path, splits={split: [] for split in self.splits})
