"""What dropped sentences would leave behind, such as half a pair of brackets or a bare list number."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.text.batch import Batch, Indices, cut_at
from curate.text.edit import TIDIED, Edit
from curate.text.scan.characters import Mask
from curate.text.scan.markup import protector

# A mark's partner is looked for within this many characters of the drop.
_REACH = 2000
_FAMILIES = ('"“”„', "«»", "'‘’", "()", "[]", "{}", "（）", "「」", "*", "_", "~")
_FAMILY = {mark: family for family in _FAMILIES for mark in family}
_OPENING, _CLOSING = "([{（「„", ")]}）」"
# These have other uses, so they pair only within a line.
_WEAK = "'‘’*_~"
_MARK = re.compile(rf"[{re.escape(''.join(_FAMILIES))}](?<!\w['’_*](?=[^\W_]))(?:(?<=[*_~])[*_~]{{0,2}})?")
_ELISION = re.compile(r"(?:\d\ds?|em|n|til|tis|twas|cause|bout)\b", re.IGNORECASE)
# A smiley, or the end of a list's "1)".
_NO_BRACKET = re.compile(r"(?:(?<!\w)[:;]-?|^[ \t]*\w{1,2}(?=\)))[()]\Z", re.MULTILINE)

_BULLET = r"[-*+•◦▪▫■●○‣·–—►▶➤→✓✔]"
_NUMBER = r"(?:\d{1,3}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})"
_NAMED = (
    r"(?i:article|chapter|day|example|fact|figure|item|joke|law|lesson|mistake|myth|no\.?|number|part|photo"
    r"|point|question|quote|reason|rule|secret|section|sign|step|tip|truth|week) #?|[#Q]"
)
_LABEL = rf"(?:#\d{{1,3}}|(?:(?:{_NAMED})\d{{1,3}}|{_NUMBER}) ?[.):]{{1,2}}|[(\[]{_NUMBER}[)\]]\.?)"
_MARKER = rf"(?:#{{1,6}}|>+|{_BULLET}|\[[ xX]\]|[*_]{{0,2}}{_LABEL}[*_]{{0,2}})"
_BARE = re.compile(rf"\s*(?:{_MARKER}(?:\s+|\Z))+")
# What opens a list item, a heading or a block quotation. An initial or a dash may open a plain sentence.
_OPENS_ITEM = re.compile(
    r"(?:(?:#{1,6}|>+|[-*+•◦▪▫■●○‣·►▶➤→✓✔]|\[[ xX]\]|#?\d{1,3}[.)]|\(?(?:\d{1,3}|[ivx]+|[a-z])\)|[a-z]\.)[ \t]+)+"
)
_INLINE_NUMBER = re.compile(r"(?:^|(?<=[.!?:] ))[#(]?(\d{1,2})[.)](?= |$) *")
_UNDERLINE = re.compile(r"\r?\n(?:={3,}|-{3,})(?=\r?\n|\Z)")
_MAY_BE_CODE = re.compile(r"[\n`<{]")
_WORD = re.compile(r"[^\W_]")

# For RE2, which passes most sentences at once: those that close all that they open.
_PLAIN = rf"""(?:[^{re.escape("".join(_FAMILIES))}]|[^ ]['’]s|\w['’]\w|s['’] \w)"""
_ENCLOSED = r"""(?:{0}|(?:^|[ (])(?:"(?:\w{0}*)?"|'\w{0}*'\B)(?:['’]s)?|“{0}*”|‘{0}*’\B|\({0}*\)|\[{0}*\])"""
_WHOLE = "^" + _ENCLOSED.format(_ENCLOSED.format(_PLAIN)) + "*$"
_LEAD_BYTES = 16
_MAY_BE_MARKER = rf"(?:\n\W*(?:{_NAMED})?|[.!?:] [#(]?)(?:{_NUMBER} ?[.):\]]|#\d+)\W*$|\n[^\w\n]+\n\s*$"


def tidying(batch: Batch, edits: Sequence[Edit], drops: Indices, spans: Indices) -> Iterator[Edit]:
    """Edits that clear up after `edits[drops]`. `spans` has a row (doc, start, end) for each of their sentences."""
    suspects = np.column_stack((spans, *_suspects(batch, spans)))
    bounds = spans[:, 0].searchsorted(np.arange(len(batch) + 1)).tolist()
    for doc, own in groupby(suspects[suspects[:, 3:].any(axis=1)].tolist(), itemgetter(0)):
        own_drops = [edits[place] for place in drops[bounds[doc] : bounds[doc + 1]].tolist()]
        yield from _Remains(batch.text(doc), own_drops).tidied(own)


def _suspects(batch: Batch, spans: Indices) -> tuple[Mask, Mask]:
    """The sentences that may hold half a pair of marks, and those that may be in a list or a heading."""
    utf8, docs = batch.utf8, spans[:, 0]
    raw = np.frombuffer(utf8.data, np.uint8)
    starts, ends = utf8.byte_offsets(docs, spans[:, 1]), utf8.byte_offsets(docs, spans[:, 2])
    places = starts[:, None] + np.arange(-_LEAD_BYTES, 0)
    leads = np.where(places < utf8.offsets[docs, None], np.uint8(ord("\n")), raw.take(places, mode="clip"))
    lead = cut_at(leads.ravel().data, np.arange(len(docs) + 1) * _LEAD_BYTES).view(pa.large_binary())
    sentences = batch.slices(*spans.T)

    def matching(texts: pa.Array, pattern: str) -> Mask:
        return np.asarray(pc.match_substring_regex(texts, pattern))

    is_underlined = np.isin(raw.take(ends + 3, mode="clip"), list(b"=-"))
    in_list = matching(lead, _MAY_BE_MARKER) | matching(sentences, f"^{_OPENS_ITEM.pattern}")
    return ~matching(sentences, _WHOLE), in_list | is_underlined


def _pairs(text: str, start: int, end: int, families: set[str]) -> tuple[dict[range, range], list[range]]:
    """The opening marks in a stretch with their closing ones, and the marks that have no partner there."""
    pairs: dict[range, range] = {}
    marks = []
    stacks: dict[str, list[range]] = {family: [] for family in families}
    for match in _MARK.finditer(text, start, end):
        sign = match[0][0]
        if (stack := stacks.get(_FAMILY[sign])) is None:
            continue
        mark = range(*match.span())
        if sign in _WEAK and stack and text.find("\n", stack[-1].start, mark.start) >= 0:
            stack.clear()
        opens = _opens(text, mark, stack[-1] if stack else None)
        if opens is None:
            continue
        marks.append(mark)
        if opens:
            # Speech that runs over paragraphs opens each of them, and closes only the last.
            if stack and sign not in _OPENING and text.find("\n", stack[-1].start, mark.start) >= 0:
                stack.clear()
            stack.append(mark)
        elif stack:
            # What follows "boys" may be an apostrophe, so a later mark can still close the quotation.
            may_go_on = sign in "'’" and text[mark.start - 1].isalpha()
            pairs[stack[-1] if may_go_on else stack.pop()] = mark
    paired = {*pairs, *pairs.values()}
    return pairs, [mark for mark in marks if mark not in paired]


def _opens(text: str, mark: range, opened: range | None) -> bool | None:
    """Whether a mark opens or closes, or None if it does neither."""
    sign, before, after = text[mark.start], text[mark.start - 1 : mark.start], text[mark.stop : mark.stop + 1]
    if sign in "()" and _NO_BRACKET.search(text, max(0, mark.start - 6), mark.stop):
        return None
    if sign in _OPENING or sign in _CLOSING:
        return sign in _OPENING
    free_before = not before.strip() or before in _OPENING or bool(opened and opened.stop == mark.start)
    free_after = not after.strip() or after in _CLOSING
    if sign not in _WEAK:
        if free_before != free_after:
            return free_before
        return sign in "“«" or (sign == '"' and not opened and (free_before or after.isalnum()))
    if (free_before and free_after) or (sign in "'‘’" and _ELISION.match(text, mark.stop)):
        return None
    return free_before or (after.isalnum() and not before.isalnum())


class _Remains:
    """What one document's drops leave of it."""

    def __init__(self, text: str, drops: Sequence[Edit]) -> None:
        self._text, self._drops = text, drops
        self._starts = [drop.start for drop in self._drops]

    def tidied(self, suspects: Iterable[list[int]]) -> Iterator[Edit]:
        changes: dict[int, tuple[int, int, str]] = {}
        for _, start, end, has_marks, in_list in suspects:
            changes.update(self._marks(start, end) if has_marks else ())
            changes.update(self._markers(start, end) if in_list else ())
        # Marks that come to stand together keep their order.
        for origin, (start, end, after) in sorted(changes.items()):
            drop = self._drops[max(0, bisect_right(self._starts, origin) - 1)]
            yield Edit(drop.doc, start, end, after, TIDIED, group=drop.group)

    @cached_property
    def _is_protected(self) -> Callable[[int], bool]:
        return protector(self._text)

    def _line(self, start: int, end: int) -> tuple[int, int]:
        floor, ceiling = max(0, start - _REACH), min(len(self._text), end + _REACH)
        tail = self._text.find("\n", end, ceiling)
        return self._text.rfind("\n", floor, start) + 1 or floor, ceiling if tail < 0 else tail

    def _kept(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The stretches that stay between two places, without their outer white space."""
        index = max(0, bisect_right(self._starts, start) - 1)
        while start < end:
            gap, resumes = self._drops[index][1:3] if index < len(self._drops) else (end, end)
            piece = self._text[start : max(start, min(gap, end))]
            if bare := piece.strip():
                first = start + len(piece) - len(piece.lstrip())
                yield first, first + len(bare)
            start, index = max(start, resumes), index + 1

    def _marks(self, start: int, end: int) -> Iterator[tuple[int, tuple[int, int, str]]]:
        """A dropped mark moves to what is left of the words that it enclosed. With none left, its partner goes."""
        text = self._text
        families = {_FAMILY[mark[0]] for mark in _MARK.findall(text, start, end)}
        pairs, alone = _pairs(text, *self._line(start, end), families)
        if any(start <= mark.start < end and text[mark.start] not in _WEAK for mark in alone):
            pairs, _ = _pairs(text, max(0, start - _REACH), end + _REACH, families)
        for opening, closing in pairs.items():
            if (start <= opening.start < end) == (start <= closing.start < end):
                continue
            if _MAY_BE_CODE.search(text, max(0, opening.start - 1), closing.stop + 1) and any(
                self._is_protected(mark.start) for mark in (opening, closing)
            ):
                continue
            kept = list(self._kept(opening.stop, closing.start))
            has_words = any(_WORD.search(text, *own) and not _BARE.fullmatch(text, *own) for own in kept)
            for mark in (opening, closing):
                stays = any(self._kept(mark.start, mark.stop))
                if has_words and not stays:
                    at = self._past_marker(kept[0][0]) if mark is opening else kept[-1][1]
                    yield mark.start, (at, at, text[mark.start : mark.stop])
                elif stays and not has_words:
                    yield mark.start, (mark.start, mark.stop, "")

    def _past_marker(self, at: int) -> int:
        item = self._text[at - 1] == "\n" and _OPENS_ITEM.match(self._text, at)
        return item.end() if item else at

    def _markers(self, start: int, end: int) -> Iterator[tuple[int, tuple[int, int, str]]]:
        """A list number, bullet or heading mark stays for as long as its line has anything else."""
        text, (head, tail) = self._text, self._line(start, end)
        kept = list(self._kept(head, tail))
        if kept and not _BARE.fullmatch(" ".join(text[first:last] for first, last in kept)):
            item = _OPENS_ITEM.match(text, start, end)
            if item and not (text[head:start].strip() or _OPENS_ITEM.match(text, kept[0][0])):
                yield start, (kept[0][0], kept[0][0], item[0])
            else:
                kept = list(self._inline_number(head, tail, start))
                yield from ((first, (first, last, "")) for first, last in kept)
            return
        if underline := _UNDERLINE.match(text, tail - (text[tail - 1] == "\r")):
            kept += self._kept(*underline.span())
        elif not kept:
            kept += self._marker_above(head, tail)
        yield from ((first, (first, last, "")) for first, last in kept)

    def _marker_above(self, head: int, tail: int) -> Iterator[tuple[int, int]]:
        """A marker on a line of its own, if the next thing that stays is another."""
        text, floor = self._text, max(0, head - 2 * _LEAD_BYTES)
        above = floor + len(text[floor:head].rstrip())
        line = text.rfind("\n", floor, above) + 1
        if line >= floor and _BARE.fullmatch(text, line, above):
            following = next(self._kept(tail, min(len(text), tail + _REACH)), None)
            if not following or _BARE.fullmatch(text[slice(*following)].partition("\n")[0]):
                yield from self._kept(line, above)

    def _inline_number(self, head: int, tail: int, start: int) -> Iterator[tuple[int, int]]:
        """The "2." of "1. Sleep. 2. Eat. 3. Walk.", if all of its item has gone."""
        numbers = list(_INLINE_NUMBER.finditer(self._text[head:tail]))
        values = {int(number[1]) for number in numbers}
        for number, following in zip(numbers, [*numbers[1:], None], strict=False):
            first, value = head + number.start(), int(number[1])
            if (
                head + number.end() == start
                and values & {value - 1, value + 1}
                and not any(self._kept(start, head + following.start() if following else tail))
            ):
                for _, last in self._kept(first, start):
                    yield (first, start) if following else (first - (first > head), last)
