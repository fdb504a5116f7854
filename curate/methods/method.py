"""What the engine asks of a method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import pyarrow as pa

from curate.text.batch import Batch
from curate.text.change import Outcome


class Method(Protocol):
    """Built in the main process, where it checks its settings and fetches its models, then in each worker."""

    def edits(self, batch: Batch) -> Outcome:
        """Edits that don't overlap. A document's edits don't depend on the rest of its batch."""

    def describe(self) -> dict[str, object]:
        """For the manifest and the report: settings as resolved, and fingerprints of models and files."""


@runtime_checkable
class Surveying(Protocol):
    """A method that must see the whole corpus before it edits any of it."""

    def survey(self, batch: Batch) -> pa.Table:
        """What to remember of this batch. The schema is the same for every batch."""

    def plan(self, surveys: Sequence[Path], folder: Path) -> None:
        """Reduce the surveys, which are Parquet files in corpus order, to a plan in `folder`."""

    def follow(self, folder: Path) -> None:
        """Load that plan, ahead of `edits`."""
