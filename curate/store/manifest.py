"""What a run was asked to do, to which input, and which files it wrote."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json
from curate.base.traits import targets_of, traits_of
from curate.corpus.source import TRAIN
from curate.store.names import DATA, MANIFEST

FORMAT_VERSION = 2

OutputKind = Literal["folder", "mirror", "file", "stdout", "none"]


@dataclass(frozen=True)
class Piece:
    """Rows `first_row` to `end_row` (exclusive) of one source."""

    source: str
    first_row: int
    end_row: int
    rejected_rows: list[int]


@dataclass(frozen=True)
class Part:
    """Consecutive rows of the corpus. Its files in each folder share its name."""

    name: str
    pieces: list[Piece]
    chunks: int
    # The folders that hold a file for it.
    folders: list[str]

    @property
    def rejected_rows(self) -> list[int]:
        return [row for piece in self.pieces for row in piece.rejected_rows]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Part":
        # In format 1, a part is its own one piece.
        pieces = [
            Piece(own["source"], own["first_row"], own["end_row"], own["rejected_rows"])
            for own in stored.get("pieces", [stored])
        ]
        return cls(stored["name"], pieces, stored["chunks"], stored["folders"])


@dataclass
class Output:
    kind: OutputKind
    format: str | None
    # The folder or file of the corpus. Like `files`, it is relative to the run folder.
    path: str | None
    files: list[str] = field(default_factory=list)
    # The same files, by split. Format 1 kept no splits apart.
    splits: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Manifest:
    curate_version: str
    inputs: list[str]
    sources: list[dict[str, Any]]
    # For records, a list of the paths of their texts.
    text_column: str | list[str]
    layout: dict[str, Any]
    steps: list[dict[str, Any]]
    settings: dict[str, Any]
    lexicons: list[str]
    lexicon_fingerprint: str
    output: Output
    shards: int
    parts: list[Part] = field(default_factory=list)
    # The SHA-256 of every file that the run wrote, by its path from the run folder. Format 1 has none.
    checksums: dict[str, str] = field(default_factory=dict)
    finished: bool = False
    format_version: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format_version": self.format_version, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        try:
            stored = read_versioned(folder / MANIFEST, "a run's manifest", FORMAT_VERSION)
        except CurateError as error:
            if isinstance(error.__cause__, ValueError):
                raise _damaged(folder, "is cut short or damaged") from error
            raise
        try:
            parts = list(map(Part.from_json, stored.pop("parts")))
            return cls(output=Output(**stored.pop("output")), parts=parts, **stored)
        except (AttributeError, KeyError, TypeError) as error:
            raise _damaged(folder, "is not a manifest as curate writes it") from error

    def table_files(self) -> list[str]:
        """The ledger, the scores, and what else undo needs beside the corpus."""
        return [f"{own}/{part.name}.parquet" for part in self.parts for own in part.folders if own != DATA]

    def plan_tables(self) -> list[str]:
        """What the run keeps of its surveys, such as the document that each duplicate repeats."""
        steps = enumerate(self.steps)
        return [f"plan-{number}.{name}" for number, step in steps for name in traits_of(step).plan_tables]

    def splits_by_source(self) -> dict[str, str]:
        return {source["name"]: source.get("split") or TRAIN for source in self.sources}

    def differences(self, wanted: "Manifest") -> list[str]:
        """In words, whatever would make `wanted` give another result than this run."""
        mine, theirs = self._identity(), wanted._identity()
        return [
            f"{name} has changed"
            if name.startswith("the ")
            else f"{name} was {_shown(mine.get(name))} and is now {_shown(theirs.get(name))}"
            for name in mine | theirs
            if mine.get(name) != theirs.get(name)
        ]

    def _identity(self) -> dict[str, Any]:
        """Names that start with "the" have values that mean nothing to a reader."""
        identity: dict[str, Any] = {"method": ", ".join(step["method"] for step in self.steps)}
        for number, step in enumerate(self.steps, 1):
            suffix = f" of step {number}" if len(self.steps) > 1 else ""
            own = {"group": ", ".join(targets_of(step)) or None, **step["settings"]}
            identity |= {f"{name}{suffix}": value for name, value in own.items()}
        identity |= self.settings
        identity |= {
            "text column": self.text_column,
            "output": self.output.kind,
            "format": self.output.format,
        }
        identity["the output's path"] = self.output.path
        identity["the list of input files"] = [source["name"] for source in self.sources]
        identity |= {f"the input {source['name']}": source["fingerprint"] for source in self.sources}
        identity["the split of an input file"] = list(self.splits_by_source().values())
        identity["the set of columns read from the input"] = list(self.layout["columns"])
        identity["the lexicon"] = self.lexicon_fingerprint
        identity["the model or data behind a step"] = [step["details"] for step in self.steps]
        return identity


def _damaged(folder: Path, fault: str) -> CurateError:
    return CurateError(
        f"{folder / MANIFEST} {fault}, so curate can't tell which files there are a run's, and deletes none. "
        f"Restore it, or delete {folder} yourself and make the run again."
    )


def _shown(value: object) -> str:
    return "not set" if value is None else str(value)
