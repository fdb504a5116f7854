"""A record with several texts, such as a conversation, is one document: its fields, with `BREAK` between."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# No sentence or code block reaches across it.
BREAK = "\n\x1e\n"
SYSTEM, USER, ASSISTANT, REJECTED, TOOL = "system", "user", "assistant", "rejected", "tool"
# Of a field that is no turn, such as one of two columns that --text-column names.
PLAIN = "text"
# Parts the names of fields that hold the same text.
TWIN = " = "

# Keys and list indices, from the row down to one string.
Place = tuple[str | int, ...]


class Field(NamedTuple):
    """`document[start:end]`, and where in its row that text is kept."""

    start: int
    end: int
    role: str
    # Several if the row repeats the text, as a preference pair does its prompt.
    places: tuple[Place, ...]
    # One string may hold several fields. This stands before the field there, such as "\n\nHuman: ".
    lead: str = ""

    @property
    def name(self) -> str:
        return TWIN.join(map(name_of, self.places))


def name_of(place: Place) -> str:
    """Such as messages[2].content."""
    return str(place[0]) + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place[1:])


def with_offsets(fields: Sequence[Field]) -> Iterator[tuple[Field, int]]:
    """Each field, and where it starts in the string that holds it."""
    filled: Counter[Place] = Counter()
    for field in fields:
        offset = filled[field.places[0]] + len(field.lead)
        for place in field.places:
            filled[place] = offset + field.end - field.start
        yield field, offset


def strings_of(fields: Sequence[Field], document: str) -> dict[Place, str]:
    """The row's strings, as `document` has them."""
    strings: dict[Place, str] = {}
    for field in fields:
        for place in field.places:
            strings[place] = strings.get(place, "") + field.lead + document[field.start : field.end]
    return strings


def messages_of(fields: Sequence[Field], document: str) -> list[dict[str, str]]:
    """As a chat template takes them, without a rejected answer. Neighbours of one role make one message."""
    messages: list[dict[str, str]] = []
    for field in fields:
        text = document[field.start : field.end]
        if field.places[0][0] == REJECTED or field.role == REJECTED:
            break
        if messages and messages[-1]["role"] == field.role:
            messages[-1]["content"] += f"\n\n{text}"
        elif text:
            messages.append({"role": field.role, "content": text})
    return messages
