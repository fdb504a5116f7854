"""Everything that decides a run's result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curate.corpus.schema import TextColumns
from curate.store.folder import RunFolder


@dataclass(frozen=True)
class Step:
    method: str
    # A name, or several. `resolved_steps` spells out "all".
    group: str | tuple[str, ...] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def groups(self) -> tuple[str, ...]:
        return (self.group,) if isinstance(self.group, str) else self.group or ()


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str | Path]
    steps: Sequence[Step]
    output: str | Path | None = None
    dry_run: bool = False
    seed: int = 0
    lexicons: Sequence[Path] = ()
    text_column: TextColumns = None
    # Whose turns may be edited in a conversation. Left empty, each method has its own.
    roles: Sequence[str] = ()
    on_error: str = "stop"
    encoding: str | None = None
    quoting: str | None = None
    drop_empty: bool = False
    format: str | None = None
    mirror: bool = False
    run_dir: Path | None = None
    # Marks files, all of which count.
    keep: Sequence[Path] = ()
    overwrite: bool = False
    # A run whose input this job must share and, if it `replays`, whose ledger and scores decide its edits.
    follows: RunFolder | None = None
    replays: bool = False
