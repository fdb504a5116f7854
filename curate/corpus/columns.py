"""From the surveys of a corpus's files to its one layout, and the columns that hold its texts."""

from collections.abc import Sequence

from curate.base.console import warn_once
from curate.base.errors import CurateError
from curate.corpus.formats.common.shapes import Shape, absorb_all, schema_of
from curate.corpus.formats.format import Survey
from curate.corpus.partitions import with_partition_fields
from curate.corpus.records.layouts import KNOWN_COLUMNS, column_of, recognised
from curate.corpus.schema import (
    Layout,
    TextColumns,
    Texts,
    as_asked,
    choose_texts,
    holds_text,
    is_json,
    text_candidates,
    unify,
)
from curate.corpus.source import Source


def layout_of(sources: Sequence[Source], surveys: list[Survey], texts: Texts, provisional: bool) -> Layout:
    shapes: dict[str, Shape] = {}
    for survey in surveys:
        absorb_all(shapes, survey.shapes)
    inferred = schema_of(shapes, texts)
    schemas = [
        with_partition_fields(inferred if survey.schema is None else survey.schema, source)
        for source, survey in zip(sources, surveys, strict=True)
        if source.columns or source.partition
    ] or [inferred]
    return Layout.of(unify(schemas), texts, provisional)


def texts_of(sources: Sequence[Source], surveys: list[Survey], wanted: TextColumns, is_known: bool) -> Texts:
    """`is_known` says that a run found them. Its output may have lost every row that had one of them."""
    if is_known and not isinstance(wanted, str | None):
        return tuple(wanted)
    wanted = as_asked(wanted)
    # A file with no rows may have no columns either.
    filled = [pair for pair in zip(sources, surveys, strict=True) if pair[0].columns]
    if not filled:
        return wanted or "text"
    if not isinstance(wanted, tuple):
        _refuse_list_of_rows(sources, surveys, wanted)
    first, _ = filled[0]
    texts = choose_texts(first.name, first.columns, wanted, filled[0][1].nested)
    if isinstance(texts, tuple) and not wanted:
        found = {path for own, survey in filled for path in recognised(own.columns, survey.nested)}
        texts = tuple(sorted(found, key=lambda path: (KNOWN_COLUMNS.index(path.strip().lower()), path)))
    elif not wanted and (turns := recognised(first.columns, filled[0][1].nested)):
        options = " ".join(f"--text-column {path}" for path in turns)
        warn_once(f"Only {texts} is read in {first.name}. To read its turns instead, give {options}.")
    for source, survey in filled:
        _check_columns(source, survey, texts, first.name)
    return texts


def _refuse_list_of_rows(sources: Sequence[Source], surveys: list[Survey], wanted: str | None) -> None:
    for source, survey in zip(sources, surveys, strict=True):
        is_read = (
            text_candidates(source.columns, wanted)
            or recognised(source.columns, survey.nested)
            or column_of(wanted or "", ()) in source.columns
        )
        if sum(part.documents for part in survey.parts) == 1 and not is_read:
            for name, shape in survey.shapes.items():
                if (items := shape.parts.get("")) and text_candidates(list(items.parts), wanted):
                    raise wrapped(source.name, name)


def _check_columns(source: Source, survey: Survey, texts: Texts, first: str) -> None:
    columns = [texts] if isinstance(texts, str) else [column_of(path, source.columns) for path in texts]
    text_column = columns[0]
    if not set(columns) & set(source.columns):
        raise CurateError(
            f"{source.name} has no column named {text_column}, which {first} has. "
            "Rename its text column, or leave the file out."
        )
    if len(set(source.columns)) < len(source.columns):
        twice = next(name for name in source.columns if source.columns.count(name) > 1)
        raise CurateError(f"{source.name} has two columns named {twice}. Rename one of them.")
    text = survey.schema.field(texts) if survey.schema and isinstance(texts, str) else None
    if text is not None and (is_json(text) or not holds_text(text.type)):
        raise CurateError(
            f"{source.name} holds {'JSON' if is_json(text) else text.type}, not text, in {text_column}. "
            f"Its columns are: {', '.join(source.columns)}. Choose one with --text-column."
        )


def wrapped(source: str, key: str) -> CurateError:
    return CurateError(
        f'{source} is one JSON object with a list of rows under "{key}". Take them out first: jq -c \'.["{key}"][]\''
    )
