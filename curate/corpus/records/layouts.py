"""Which columns make a record, and which strings in them are its texts, spoken in which role."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from curate.base.record import ASSISTANT, PLAIN, SYSTEM, TOOL, USER, Place

CONVERSATIONS = ("messages", "conversations", "conversation")
# In the order in which they are spoken.
KNOWN_COLUMNS = (
    *("system", "system_prompt", "history", *CONVERSATIONS, "prompt", "instruction", "question"),
    *("input", "context", "completion", "output", "response", "chosen", "rejected"),
)
# The columns that make a layout, and those that belong to it where they are present.
_LAYOUTS = (
    *(({name}, {"prompt"}) for name in CONVERSATIONS),
    ({"chosen", "rejected"}, {"prompt", "instruction", "question", "input"}),
    *(({"prompt", answer}, set()) for answer in ("completion", "response")),
    *(({"instruction", answer}, {"input", "context"}) for answer in ("output", "response")),
)
_IN_EVERY_LAYOUT = {"system", "system_prompt", "history"}

# By the name of a speaker or of a key.
_ROLES = {
    name: role
    for role, names in {
        SYSTEM: "system system_prompt developer",
        USER: "user human prompter prompt instruction question input context",
        ASSISTANT: "assistant gpt completion output response answer chosen rejected",
        TOOL: "observation ipython environment",
    }.items()
    for name in names.split()
}
_SPEAKER_KEYS = ("role", "from", "speaker")
_TEXT_KEYS = ("reasoning_content", "reasoning", "thinking", "content", "value", "text", "parts")
_CALL_KEYS = ("tool_calls", "function_call")
_LABEL_KEYS = {*_SPEAKER_KEYS, "type", "name", "id", "tool_call_id", "tool_use_id", "call_id"}
_MEDIA = re.compile("image|audio|video|file|document")
_TOOLS = re.compile("tool|function")


class Text(NamedTuple):
    place: Place
    role: str
    text: str


def recognised(columns: Sequence[str], nested: Collection[str]) -> tuple[str, ...]:
    """The columns of every known layout that is among `columns`. `nested` are those with lists or objects."""
    found = {
        column.strip().lower(): column
        for column in columns
        if column in nested or column.strip().lower() not in CONVERSATIONS
    }
    names = {name for needed, others in _LAYOUTS if needed <= found.keys() for name in needed | others}
    names |= _IN_EVERY_LAYOUT if names else set()
    return tuple(found[name] for name in KNOWN_COLUMNS if name in names and name in found)


def is_turn(keys: Collection[str]) -> bool:
    return all(any(key in keys for key in own) for own in (_SPEAKER_KEYS, _TEXT_KEYS))


@cache
def steps_of(path: str) -> tuple[str, ...]:
    """Of a path such as meta.title, turns[0].text or turns[].text. Without an index, a list is taken whole."""
    return tuple(re.findall(r"[^.\[\]*]+", path)) or (path,)


def column_of(path: str, columns: Collection[str]) -> str:
    return path if path in columns else steps_of(path)[0]


def texts_in(row: Mapping[str, Any], paths: Sequence[str]) -> list[Text]:
    """What is found depends on the row's keys, roles and types, and never on the texts themselves."""
    found: dict[Place, Text] = {}
    for path in paths:
        for text in _at(row, (path,) if path in row else steps_of(path), (), PLAIN):
            found.setdefault(text.place, text)
    return list(found.values())


def _at(value: Any, steps: Sequence[str], place: Place, role: str) -> Iterator[Text]:
    if not steps:
        yield from _within(value, place, role)
    elif type(value) is list:
        picks = steps[0].isdecimal()
        for index, item in enumerate(value):
            if not picks or index == int(steps[0]):
                yield from _at(item, steps[picks:], (*place, index), role)
    elif type(value) is dict and steps[0] in value:
        role = (place and _role_in(value)) or role
        if role == PLAIN:
            role = _ROLES.get(steps[0].strip().lower(), PLAIN)
        yield from _at(value[steps[0]], steps[1:], (*place, steps[0]), role)


def _within(value: Any, place: Place, role: str) -> Iterator[Text]:
    if type(value) is str:
        yield Text(place, role, value)
    elif type(value) is list:
        # Bare strings, as in Alpaca's history, are questions and answers in turn.
        in_turn = role == PLAIN and str(place[0]).lower() in ("history", *CONVERSATIONS)
        for index, item in enumerate(value):
            own = (USER, ASSISTANT)[index % 2] if in_turn and type(item) is str else role
            yield from _within(item, (*place, index), own)
    elif type(value) is dict and not _MEDIA.search(str(value.get("type"))):
        role = role if role == TOOL else _role_in(value) or role
        for key, own in _keys_with_text(value, role):
            yield from _within(value[key], (*place, key), own)


def _keys_with_text(value: dict[str, Any], role: str) -> list[tuple[str, str]]:
    if role == TOOL:
        return [(key, TOOL) for key in value if key not in _LABEL_KEYS]
    keys = [(key, role) for key in _TEXT_KEYS if key in value]
    keys += [(key, TOOL) for key in _CALL_KEYS if key in value]
    # A turn with no such key may be a whole exchange, as in {"human": ..., "assistant": ...}.
    return keys or [(key, _ROLES.get(key, PLAIN)) for key in value if key in _ROLES or key in CONVERSATIONS]


def _role_in(value: dict[str, Any]) -> str | None:
    """That of a turn, or of a part that is a tool's."""
    if _TOOLS.search(str(value.get("type"))):
        return TOOL
    for key in _SPEAKER_KEYS:
        if (speaker := value.get(key)) is not None:
            return _role_of(str(speaker))
    return None


@lru_cache(1024)
def _role_of(speaker: str) -> str:
    """In any case, and with any marks around it, as in <|User|>."""
    name = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", speaker).lower()))
    return _ROLES.get(name) or (TOOL if _TOOLS.search(name) else ASSISTANT)
