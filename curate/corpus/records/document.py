"""A record as one document, in which a text that the row repeats stands once."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from curate.base.record import ASSISTANT, BREAK, REJECTED, TOOL, USER, Field, Place
from curate.corpus.records.layouts import Text, texts_in

_SPEAKER = re.compile(r"((?:^|\n\n)(?:Human|Assistant): ?)")
_TOOL_BLOCK = re.compile(
    r"(<(?:tool_call|tool_response|function_?calls?)>.*?(?:</(?:tool_call|tool_response|function_?calls?)>|\Z))",
    re.DOTALL,
)
_SIDES = {"chosen": 1, "rejected": 2}
_WHOLE_SENTENCES = re.compile(r".*(?:[.?!] |\n)", re.DOTALL)


class _Piece(NamedTuple):
    """All of a string, or one of the turns or tool calls that it holds."""

    place: Place
    role: str
    lead: str
    text: str


def document_of(row: Mapping[str, Any], paths: Sequence[str]) -> tuple[str | None, list[Field]]:
    """A record with no text is None."""
    pieces = [piece for text in texts_in(row, paths) if text.text for piece in _pieces(text)]
    if row.get("label") is False and "completion" in row:
        pieces = [_disliked(piece) if piece.place[0] == "completion" else piece for piece in pieces]
    fields: dict[object, Field] = {}
    texts: list[str] = []
    seen: Counter[object] = Counter()
    start = 0
    place: Place = ()
    content: tuple[object, ...] = ()
    for piece in _with_rejected(pieces):
        # With the pieces before it in its string, so that twins start at the same offset.
        content, place = (content if piece.place == place else (), *piece[1:]), piece.place
        seen[place[0], content] += 1
        key = content, seen[place[0], content]
        if twin := fields.get(key):
            fields[key] = twin._replace(places=(*twin.places, place))
        else:
            fields[key] = Field(start, start + len(piece.text), piece.role, (place,), piece.lead)
            texts.append(piece.text)
            start += len(piece.text) + len(BREAK)
    return BREAK.join(texts) if texts else None, list(fields.values())


def _pieces(text: Text) -> list[_Piece]:
    place, role, string = text
    if len(place) == 1 and _SPEAKER.match(string):
        _, *parts = _SPEAKER.split(string)
        return [
            _Piece(place, USER if "Human" in lead else ASSISTANT, lead, said)
            for lead, said in zip(parts[::2], parts[1::2], strict=True)
        ]
    if role not in (USER, ASSISTANT) or "<" not in string:
        return [_Piece(place, role, "", string)]
    parts = _TOOL_BLOCK.split(string)
    return [_Piece(place, TOOL if index % 2 else role, "", part) for index, part in enumerate(parts) if part]


def _with_rejected(pieces: list[_Piece]) -> list[_Piece]:
    """What `rejected` shares with `chosen` is their prompt, and only the rest is the rejected answer."""
    sides: list[list[_Piece]] = [[], [], []]
    for piece in pieces:
        sides[_SIDES.get(str(piece.place[0]).lower(), 0)].append(piece)
    others, chosen, rejected = sides
    if not others and len(chosen) == len(rejected) == 1 and chosen[0].text != rejected[0].text:
        # Two strings and no prompt, so each begins with it.
        prompt = _WHOLE_SENTENCES.match(chosen[0].text, 0, _shared(chosen[0].text, rejected[0].text))
        for side in (chosen, rejected):
            side[:] = _parted(side[0], prompt.end()) if prompt else side
    shared = _shared([piece[1:] for piece in chosen], [piece[1:] for piece in rejected])
    return [*others, *chosen, *rejected[:shared], *map(_disliked, rejected[shared:])]


def _shared(first: Sequence[object], second: Sequence[object]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _parted(piece: _Piece, cut: int) -> list[_Piece]:
    return [piece._replace(role=USER, text=piece.text[:cut]), piece._replace(lead="", text=piece.text[cut:])]


def _disliked(piece: _Piece) -> _Piece:
    return piece._replace(role=REJECTED) if piece.role == ASSISTANT else piece
