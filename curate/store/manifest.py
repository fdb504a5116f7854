"""What a run was asked to do, to which input, and which files it wrote."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

OutputKind = Literal["folder", "mirror", "file", "stdout", "none"]


@dataclass(frozen=True)
class Part:
    """Rows `first_row` to `end_row` (exclusive) of one source. Its files in each folder share its name."""

    name: str
    source: str
    first_row: int
    end_row: int
    rejected_rows: list[int]
    chunks: int
    # The folders that hold a file for it.
    folders: list[str]


@dataclass
class Output:
    kind: OutputKind
    format: str | None
    # The folder or file of the corpus. Like `files`, it is relative to the run folder.
    path: str | None
    files: list[str] = field(default_factory=list)


@dataclass
class Manifest:
    curate_version: str
    inputs: list[str]
    sources: list[dict[str, Any]]
    text_column: str
    layout: dict[str, Any]
    steps: list[dict[str, Any]]
    settings: dict[str, Any]
    lexicons: list[str]
    lexicon_fingerprint: str
    output: Output
    shards: int
    parts: list[Part] = field(default_factory=list)
    finished: bool = False

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        stored = read_versioned(folder / MANIFEST, "a run's manifest", FORMAT_VERSION)
        del stored["format_version"]
        try:
            parts = [Part(**part) for part in stored.pop("parts")]
            return cls(output=Output(**stored.pop("output")), parts=parts, **stored)
        except (KeyError, TypeError) as error:
            raise CurateError(
                f"{folder / MANIFEST} is not a manifest as curate writes it. Check the path."
            ) from error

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
            identity |= {
                f"{name}{suffix}": value
                for name, value in {"group": step["group"], **step["settings"]}.items()
            }
        identity |= self.settings
        identity |= {
            "text column": self.text_column,
            "output": self.output.kind,
            "format": self.output.format,
        }
        identity["the output's path"] = self.output.path
        identity["the list of input files"] = [source["name"] for source in self.sources]
        identity |= {f"the input {source['name']}": source["fingerprint"] for source in self.sources}
        identity["the lexicon"] = self.lexicon_fingerprint
        identity["the model or data behind a step"] = [step["details"] for step in self.steps]
        return identity


def _shown(value: object) -> str:
    return "not set" if value is None else str(value)
