"""Edits in context, for a terminal."""

import pyarrow.compute as pc
from rich.text import Text

from curate.base.console import printable, results, say
from curate.store.diff import Passage, Selection, passages
from curate.store.folder import RunFolder

_ROW_OPS = {"drop_row": "row dropped", "copy_row": "row copied, and the copy edited"}


def print_diff(run: RunFolder, selection: Selection, context: int) -> None:
    shown = False
    for passage in passages(run, selection, context):
        results.print(_rendered(passage, context), soft_wrap=not results.is_terminal)
        shown = True
    if not shown:
        say(no_match(run))


def no_match(run: RunFolder) -> str:
    reasons, ends = set(), []
    for rows in run.ledger():
        reasons.update(rows["reason"].unique().to_pylist())
        ends += [end for end in pc.min_max(rows["score"]).as_py().values() if end is not None]
    if not reasons:
        return "The run made no edits."
    scores = f" Its scores run from {min(ends):.2f} to {max(ends):.2f}." if ends else ""
    return f"No edit matches. The run's reasons are: {', '.join(sorted(reasons))}.{scores}"


def _rendered(passage: Passage, context: int) -> Text:
    """Marked as [-removed-]{+added+}, so that it reads without colour too."""
    first, last, text = passage.entries[0], passage.entries[-1], passage.text
    shown = Text().append(_heading(passage), "bold").append("\n  ")
    if first["op"] in _ROW_OPS:
        return shown.append(_flat(text[: 2 * context]) + "…" * (len(text) > 2 * context), "dim").append("\n")
    position = max(0, first["start"] - context)
    shown.append("…" * (position > 0))
    for entry in passage.entries:
        shown.append(_flat(text[position : entry["start"]]))
        if entry["before"]:
            shown.append(f"[-{_flat(entry['before'])}-]", "red")
        if entry["after"]:
            shown.append(f"{{+{_flat(entry['after'])}+}}", "green")
        position = entry["end"]
    end = last["end"] + context
    return shown.append(_flat(text[position:end]) + "…" * (end < len(text))).append("\n")


def _heading(passage: Passage) -> str:
    first = passage.entries[0]
    facts = [
        f"{first['source']}, row {first['row']}",
        passage.title,
        first["field"],
        " ".join(filter(None, (first["method"], first["group"]))),
        _ROW_OPS.get(first["op"], "in a dropped row" if passage.is_dropped else None),
        ", ".join(dict.fromkeys(entry["reason"] for entry in passage.entries)),
        None if first["score"] is None else f"score {first['score']:.2f}",
    ]
    return _flat(" · ".join(filter(None, facts)))


def _flat(text: str) -> str:
    return printable(text).replace("\n", "¶")
