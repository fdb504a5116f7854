"""Which parts of a document stand inside quotation marks."""

import re
from bisect import bisect_right

# Any quotation mark but an apostrophe inside a word.
_MARK = re.compile(r"""["“”„«»‘’'](?<!\w['’](?=\w))""")
_CLOSERS = {'"': '"”', "“": '”"', "„": "“”", "«": "»", "‘": "’'", "'": "'’"}
_SINGLE = "‘’'"
_ELISION = re.compile(r"(?:\d\ds?|em|n|til|tis|twas|cause|s)\b", re.IGNORECASE)
# An apostrophe further than this from an opening one is unlikely to be its partner.
_LONGEST_SINGLE_QUOTATION = 600


class Quotations:
    """One document's quotations, found a paragraph at a time. Ask in order, and it takes linear time."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._paragraph = range(0)
        self._bounds: list[int] = []

    def hold(self, position: int) -> bool:
        if position not in self._paragraph:
            text = self._text
            start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
            self._paragraph = range(start, len(text) if end < 0 else end)
            self._bounds = _bounds(text, start, self._paragraph.stop)
        return bisect_right(self._bounds, position) % 2 == 1


def _bounds(text: str, start: int, end: int) -> list[int]:
    """Where each outermost quotation of a paragraph opens and closes, in turn."""
    spans: list[tuple[int, int]] = []
    opened: dict[bool, int] = {}  # by whether the mark is a single one
    for match in _MARK.finditer(text, start, end):
        at, mark = match.start(), match[0]
        before, after = text[at - 1] if at > start else " ", text[at + 1] if at + 1 < end else " "
        single = mark in _SINGLE
        can_open = mark in _CLOSERS and not before.isalnum() and not after.isspace()
        surely_opens = can_open and (before.isspace() or before in "([") and after.isalnum()
        if single in opened and mark in _CLOSERS[text[opened[single]]] and not surely_opens:
            opening = opened.pop(single)
            if not single or at - opening < _LONGEST_SINGLE_QUOTATION:
                spans.append((opening, at))
        elif can_open and not (single and _ELISION.match(text, at + 1)):
            opened[single] = at if single else opened.get(single, at)
        elif mark in _CLOSERS and not single and single not in opened and before.isspace():
            opened[single] = at  # tokenised text sets its marks off with spaces
        elif mark == "”" and not spans and not opened:
            spans.append((start, at))  # speech that began in an earlier paragraph
    if False in opened:
        spans.append((opened[False], end))  # speech that goes on in the next paragraph
    bounds: list[int] = []
    for opening, closing in sorted(spans):
        if bounds and opening <= bounds[-1]:
            bounds[-1] = max(bounds[-1], closing)
        else:
            bounds += (opening, closing)
    return bounds
