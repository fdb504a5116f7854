"""The care that any method's edits get in a conversation: whose turns they touch, and what must stay whole."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from curate.base.errors import CurateError, suggest
from curate.base.record import ASSISTANT, PLAIN, REJECTED, SYSTEM, TOOL, USER, Field
from curate.base.traits import Traits
from curate.text.batch import Batch
from curate.text.change import Outcome, settled
from curate.text.edit import Edit, splice

ROLES = (SYSTEM, USER, ASSISTANT, REJECTED, PLAIN)
NOTHING_LEFT = "too little of a turn would be left"
NO_QUESTION = "an answer would lose its question"
NO_PREFERENCE = "chosen and rejected would be equal"
BREAKAGES = (NOTHING_LEFT, NO_QUESTION, NO_PREFERENCE)
HALF_REWRITTEN = "records that name the group in a turn outside --roles"
WOULD_BREAK = "records that the edits would break"

# With less than this share of its letters, a turn is mostly its greeting.
_LEAST_LEFT = 1 / 3
# A reasoning model's turn has its answer after this, and long thoughts make up for no answer.
_END_OF_THOUGHT = "</think>"
_NOT_LETTERS = re.compile(r"[\W_]+")
_DOC = attrgetter("doc")


def checked_roles(asked: str | Sequence[str]) -> tuple[str, ...]:
    """Each may be several, parted by commas."""
    names = re.findall(r"[^,\s]+", (asked if isinstance(asked, str) else ",".join(asked)).lower())
    for name in names:
        if name == TOOL:
            raise CurateError("Tool calls and their results are never edited. Leave tool out of --roles.")
        if name not in ROLES:
            raise CurateError(f"--roles can't be {name}. {suggest(name, ROLES)}")
    return tuple(role for role in ROLES if role in names)


def default_roles(traits: Traits) -> tuple[str, ...]:
    """A user may say what the assistant then corrects, and a rejected answer is meant to be bad."""
    return (ASSISTANT, PLAIN) if traits.scores else (USER, ASSISTANT, REJECTED, PLAIN)


def keep_to_roles(batch: Batch, outcome: Outcome, traits: Traits) -> None:
    """Take back the edits outside `batch.roles`, and all of a record's if they are rewrites that must agree."""
    outside = [edit for edit in outcome.edits if edit.op == "replace" and not batch.may_edit(*edit[:2])]
    if traits.drops_text:
        for edit in outside:
            field = batch.field_at(*edit[:2])
            outcome.leave(f"edits in {field and field.role} turns, outside --roles", [edit])
        taken_back = set(outside)
        outcome.edits = [edit for edit in outcome.edits if edit not in taken_back]
    else:
        firsts = {edit.doc: edit for edit in reversed(outside)}
        outcome.leave(HALF_REWRITTEN, firsts.values())
        outcome.edits = [edit for edit in outcome.edits if edit.doc not in firsts]
    outcome.candidates = [edit for edit in outcome.candidates if batch.may_edit(*edit[:2])]


def settled_in_turns(batch: Batch, edits: Sequence[Edit]) -> list[Edit]:
    """As `settled`, for each field on its own, and with a drop of each record that the edits would break."""
    rows = [edit for edit in edits if edit.op != "replace"]
    numbers: dict[tuple[int, Field], int] = {}
    within = [
        edit._replace(doc=numbers.setdefault((edit.doc, field), len(numbers)), start=start, end=end)
        for edit in sorted(edits, key=lambda edit: edit[:3])
        if edit.op == "replace"
        for field, start, end in _overlaps(batch, edit)
    ]
    owners = list(numbers)
    turns = Batch([batch.text(doc)[field.start : field.end] for doc, field in owners])
    by_field: dict[int, dict[Field, list[Edit]]] = {}
    for number, own in groupby(settled(turns, within), _DOC):
        doc, field = owners[number]
        by_field.setdefault(doc, {})[field] = list(own)
    dropped = {edit.doc for edit in rows if edit.op == "drop_row"}
    for doc, edited in by_field.items():
        if doc not in dropped and (reason := _breakage(batch, doc, edited)):
            rows.append(Edit.drop_row(doc, reason))
        for field, changes in edited.items():
            rows += [
                e._replace(doc=doc, start=e.start + field.start, end=e.end + field.start) for e in changes
            ]
    return sorted(rows, key=lambda edit: edit[:3])


def leave_broken(outcome: Outcome) -> None:
    """For a method that drops no text: a record that its edits would break stays as it was."""
    broken = {edit.doc for edit in outcome.edits if edit.op == "drop_row" and edit.reason in BREAKAGES}
    outcome.leave_documents(WOULD_BREAK, sorted(broken))
    outcome.edits = [edit for edit in outcome.edits if edit.doc not in broken]


def _overlaps(batch: Batch, edit: Edit) -> Iterator[tuple[Field, int, int]]:
    """Each field that the edit reaches, and its span there. Only a deletion may reach several."""
    first = batch.field_at(edit.doc, edit.start)
    if first and edit.end <= first.end:
        yield first, edit.start - first.start, edit.end - first.start
        return
    if edit.after or not batch.fields:
        raise ValueError(f"the edit at {edit.start}:{edit.end} does not lie within one field of its record")
    for field in batch.fields[edit.doc]:
        start, end = max(edit.start, field.start), min(edit.end, field.end)
        if start < end and batch.may_edit(edit.doc, start):
            yield field, start - field.start, end - field.start


def _breakage(batch: Batch, doc: int, edited: dict[Field, list[Edit]]) -> str | None:
    assert batch.fields
    fields, document = batch.fields[doc], batch.text(doc)
    texts = {field: document[field.start : field.end] for field in fields}
    left = texts | {field: splice(texts[field], (e[1:4] for e in own)) for field, own in edited.items()}
    for field, own in edited.items():
        text = texts[field]
        cuts = [text[edit.start : edit.end] for edit in own if edit.drops_sentence]
        if field.role == PLAIN or (not cuts and left[field].strip()):
            continue
        later = {other.role for other in fields if other.start > field.start}
        if field.role == USER and later & {ASSISTANT, REJECTED}:
            return NO_QUESTION
        if later & {USER, ASSISTANT} and any("?" in cut for cut in cuts):
            return NO_QUESTION
        answer, rest = (own.rpartition(_END_OF_THOUGHT)[2] for own in (text, left[field]))
        if _is_gutted(text, left[field]) or (rest != answer and _is_gutted(answer, rest)):
            return NOTHING_LEFT
    return NO_PREFERENCE if _is_tie(left) and not _is_tie(texts) else None


def _is_gutted(text: str, left: str) -> bool:
    is_lead_in = left.rstrip(" \r\n*").endswith(":") and not text.rstrip(" \r\n*").endswith(":")
    return is_lead_in or _letters(left) <= _LEAST_LEFT * _letters(text)


def _letters(text: str) -> int:
    return len(_NOT_LETTERS.sub("", text))


def _is_tie(texts: dict[Field, str]) -> bool:
    chosen, rejected = (
        [
            text.split()
            for field, text in texts.items()
            if any(str(place[0]).lower() == column for place in field.places)
        ]
        for column in ("chosen", REJECTED)
    )
    return bool(chosen) and chosen == rejected
