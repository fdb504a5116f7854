"""Curation inside another pipeline: texts or rows in; rows, edits and a tally out."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from curate.api.options import Paths, local_paths
from curate.api.tables import as_table
from curate.base.errors import CurateError
from curate.census.census import Census
from curate.census.samples import Shortlist
from curate.census.tally import Tally
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.jsonlines import rows_of
from curate.corpus.schema import TextColumns, holds_text, is_json
from curate.methods.method import method_traits
from curate.report.build import build_report
from curate.report.views.report_files import write_report
from curate.run.job import Step
from curate.run.pipeline import Pipeline
from curate.run.plan import described
from curate.run.rules.turns import checked_roles
from curate.run.step_methods import build, resolved_steps
from curate.store.ledger import ledger_of, scores_of
from curate.store.replay import batch_of
from curate.store.rows import chunk_of_table, curated
from curate.text.change import Change, provenance
from curate.text.lexicon.groups import Lexicon, load_lexicon


class Result:
    """What a `Curator` made of some texts or rows. Each part is built when it is first read."""

    def __init__(self, given: Chunk, changes: Sequence[Change], tally: Tally) -> None:
        self._given, self._changes = given, changes
        # Add the tallies of all batches with `+`, and give the sum to `Curator.report`.
        self.tally = tally

    @cached_property
    def table(self) -> pa.Table:
        """The curated rows, with all their columns."""
        return curated(self._given, self._changes).table

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The same rows as dicts, with any column of JSON decoded."""
        return list(rows_of(self.table, [own.name for own in self.table.schema if is_json(own)]))

    @cached_property
    def texts(self) -> list[str | None]:
        """One for each text given, in order, unless the method adds or drops rows."""
        texts: list[str | None] = self._changes[-1].after.array.to_pylist()
        return texts

    @cached_property
    def rows(self) -> list[int]:
        """For each curated row, the index of the one that it came from."""
        rows: list[int] = provenance(self._changes)[0].tolist()
        return rows

    @cached_property
    def edits(self) -> pa.Table:
        """In the columns of a run's ledger; `row` indexes the texts given."""
        return ledger_of(self._changes)

    @cached_property
    def scores(self) -> pa.Table:
        """Every sentence that a detector scored, dropped or not, in the same columns."""
        return scores_of(self._changes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("table", "texts", "rows", "edits", "scores", "tally")}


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
        lexicons: Paths = (),
        seed: int = 0,
        roles: str | Sequence[str] = (),
        drop_empty: bool = False,
        **settings: Any,
    ) -> None:
        self._folders, self._seed = [folder.resolve() for folder in local_paths(lexicons)], seed
        self._roles, self._drop_empty = checked_roles(roles), drop_empty
        traits = method_traits(method)
        if traits.surveys or traits.whole_documents:
            raise CurateError(f"{method} works on a whole corpus, not batch by batch. Run: curate {method}")
        named = group if group is None or isinstance(group, str) else tuple(group)
        self._steps = resolved_steps([Step(method, named, settings)], self._lexicon)
        # Built now, so that faulty settings are refused, and models fetched, before any worker starts.
        self._described = described(self._pipeline)

    def __call__(self, texts: object, *, text_column: TextColumns = None) -> Result:
        """Takes a string, a list of strings or of records, a dict of columns, or any kind of data frame."""
        return self._curate(chunk_of_table(*as_table(texts, text_column)))

    def in_stream(
        self, table: pa.Table, text_column: TextColumns, source: str, first: int, shortlist: Shortlist
    ) -> Result:
        """For one of many batches, all of whose tallies will be added up. Its ledger counts rows from `first`."""
        chunk = chunk_of_table(table, text_column)
        chunk.source, chunk.rows = source, chunk.rows + first
        return self._curate(chunk, shortlist)

    def _curate(self, chunk: Chunk, shortlist: Shortlist | None = None) -> Result:
        layout = chunk.layout
        if not (layout.paths or holds_text(kind := layout.schema.field(layout.text_column).type)):
            raise CurateError(
                f"The column {layout.text_column} holds {kind}, not text. Name another as text_column."
            )
        # Refuses a column that the method would overwrite.
        layout.adding(self._pipeline.added_columns)
        batch = batch_of(chunk)
        changes = self._pipeline.changes(batch)
        return Result(chunk, changes, self._census.tally(batch, changes, shortlist))

    def report(self, tally: Tally, folder: str | Path | None = None) -> dict[str, Any]:
        """The content of report.json. With a `folder`, that file, report.html and the CSV are written there."""
        report = build_report(tally, self._lexicon, self._described)
        if folder is not None:
            write_report(report, Path(folder))
        return dict(report)

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached properties, which hold the models."""
        return {name: own for name, own in vars(self).items() if name not in vars(Curator)}

    @cached_property
    def _lexicon(self) -> Lexicon:
        return load_lexicon(self._folders)

    @cached_property
    def _pipeline(self) -> Pipeline:
        methods = [build(step, self._lexicon, self._seed) for step in self._steps]
        return Pipeline(self._steps, methods, self._drop_empty, roles=self._roles)

    @cached_property
    def _census(self) -> Census:
        return Census(self._lexicon, self._seed)
