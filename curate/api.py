"""Curation inside another pipeline: texts in; texts, edits and a tally out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from curate.base.errors import CurateError
from curate.census.census import Census
from curate.census.tally import Tally
from curate.methods.method import method_traits
from curate.report.build import build_report
from curate.report.views.report_files import write_report
from curate.run.job import Step
from curate.run.pipeline import Pipeline
from curate.run.plan import described
from curate.run.step_methods import build, resolved_steps
from curate.store.ledger import ledger_of
from curate.text.batch import Batch
from curate.text.lexicon.groups import Lexicon, load_lexicon


@dataclass(frozen=True)
class Result:
    """What a `Curator` made of some texts."""

    # One for each text given, in order, unless the method adds or drops rows.
    texts: list[str | None]
    # For each of `texts`, the index of the text that it came from.
    rows: list[int]
    # In the columns of a run's ledger; `row` indexes the texts given.
    edits: pa.Table
    # Add the tallies of all batches with `+`, and give the sum to `Curator.report`.
    tally: Tally


class Curator:
    """One method, such as `Curator("dg", group="muslim", threshold=0.8)`.

    `group` is a name, a list of names or "all".
    `settings` are the command's own options, with underscores. A Curator can be pickled, and then
    loads its models again where it is next called.
    """

    def __init__(
        self,
        method: str,
        *,
        group: str | Sequence[str] | None = None,
        lexicons: Sequence[str | Path] = (),
        seed: int = 0,
        **settings: Any,
    ) -> None:
        self._folders, self._seed = [Path(folder).resolve() for folder in lexicons], seed
        traits = method_traits(method)
        if traits.surveys or traits.whole_documents:
            raise CurateError(f"{method} works on a whole corpus, not batch by batch. Run: curate {method}")
        named = group if group is None or isinstance(group, str) else tuple(group)
        self._steps = resolved_steps([Step(method, named, settings)], self._lexicon)
        # Built now, so that faulty settings are refused, and models fetched, before any worker starts.
        self._described = described(self._pipeline)

    def __call__(
        self,
        texts: "str | Iterable[str | None] | pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table",
        *,
        text_column: str = "text",
    ) -> Result:
        if isinstance(texts, pa.RecordBatch | pa.Table):
            if text_column not in texts.column_names:
                raise CurateError(
                    f"The batch has no column {text_column}. Name one of {texts.column_names} as text_column."
                )
            texts = texts[text_column]
        try:
            batch = Batch([texts] if isinstance(texts, str) else texts)
        except (pa.ArrowException, UnicodeError) as error:
            raise CurateError(
                f"Every text must be a valid string or None ({error}). Set the others aside."
            ) from error
        changes = self._pipeline.changes(batch)
        after = changes[-1].after
        return Result(
            after.array.to_pylist(),
            after.rows.tolist(),
            ledger_of(changes),
            self._census.tally(batch, changes),
        )

    def report(self, tally: Tally, folder: str | Path | None = None) -> dict[str, Any]:
        """The content of report.json. With a `folder`, that file, report.html and the CSV are written there."""
        report = build_report(tally, self._lexicon, self._described)
        if folder is not None:
            write_report(report, Path(folder))
        return dict(report)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("_folders", "_seed", "_steps", "_described")}

    @cached_property
    def _lexicon(self) -> Lexicon:
        return load_lexicon(self._folders)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self._steps, [build(step, self._lexicon, self._seed) for step in self._steps])

    @cached_property
    def _census(self) -> Census:
        return Census(self._lexicon, self._seed)
