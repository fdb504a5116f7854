"""The parts of a document that are not prose: code, tags, tables and data. No method counts or edits them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from curate.base.record import BREAK
from curate.text.batch import Indices
from curate.text.scan.code_lines import (
    CODE,
    RECORD,
    SUSPECT,
    continues,
    is_comment,
    is_suspect,
    kind_of,
    reads_as_prose,
)

# A line that ends as a sentence does is prose throughout, unless it has one of these.
SIGNS = "<=\\`{"
_STOPS = ".?!"
_SIGN = re.compile(f"[{re.escape(SIGNS)}]")
# Arrow compiles the pattern for each call, which pays only for this many lines.
_MANY_LINES = 50
_SUSPECT_BYTES = re.compile(SUSPECT.encode())
_NOWHERE, _LINE, _BEYOND = range(3)
_LONGEST_ADDRESS = 300
_LONG_QUOTE, _LONGEST_STRING = '"""', 5000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))

# Matched against a run of text without spaces.
_ADDRESS = re.compile(
    rb"://|^\W*www\.|\w@\w|[^\W_]_[^\W_]|\w\\\w|^[(\"']?(?:~|\.\.?)?/[\w.-]+/|^[(\"']?(?:[~.]/|/[a-z]+\W?$|[$@][A-Za-z])"
    rb"|^[(\"']?--[a-z]|^[(\"']?(?:src|lib|usr|bin|etc|tmp|docs|data|img|images|assets|tests)/\w|^[\w.-]+/[\w./-]+/$"
    rb"|\w\(\)|^[a-z]+\.[a-z]+[(\[]|[a-z]=\w|\w::\w"
    rb"|\w\[['\"]|['\"]:['\"]|^[a-z]+[A-Z]\w*\(|^(?:self|this|df|obj|user)\.[a-z]|^[a-z]{2,}(?:\.[a-z]{2,}){2}"
    rb"|[a-z]\.[a-z]{2,3}/\w|^/?[ru]/\w"
    rb"|\w\.(?:com|org|net|edu|gov|io|info|co\.[a-z]{2}|html?|php|jpe?g|png|gif|svg|pdf|txt|[ct]sv|jsonl?|xml|ya?ml"
    rb"|md|py|js|ts|java|cpp|css|sh|sql|docx?|xlsx?|mp[34]|wav|zip|gz|exe|log|parquet|ipynb|toml|ini|rb|rs|pkl|pptx?)\b"
)
# A link's text is prose, and its target is not.
_TOKEN = re.compile(rb"(?:[^\s\]]++|\](?!\())++")

_BRACED = r"\{(?:[^{}\n]|\{[^{}\n]{0,300}+\}){0,300}+\}"
_ATTRIBUTE = rf"""\s+[\w:@.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|{_BRACED}|[^\s"'<>]+)"""
_ATTRIBUTES = rf"(?:\s+[\w-]+){{0,3}}?{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s+[\w-]+)*+"
_TAG = rf"<(?P<closes>/?)(?P<tag>[A-Za-z][\w:-]*+)(?:{_ATTRIBUTES})?\s*/?>"
_ARGUMENTS = r"[(\[](?:[^()\[\]\n]|[(\[][^()\[\]\n]{0,100}+[)\]]){0,200}+[)\]]"
# An assignment or comparison in the middle of a sentence, which only a string or a call gives away.
_STATEMENT = (
    r"(?<![\w.])[a-z_][\w.]{0,60}+[ ]?[=!]?=[ ]?"
    rf"""(?:"[^"\n]{{0,60}}"|'[^'\n]{{0,60}}'(?!\w)|(?:\.?[A-Za-z_][\w.]{{0,60}}+(?:{_ARGUMENTS})+)+)"""
)
_PIECE = re.compile(
    rf"""(?=[<`\\{{$/])(?:
    (?P<opener><!--|<!\[CDATA\[|<\?(?:php|xml)|\$\$|\\\[|/\*(?![^\s*])
      |\\begin\{{(?:equation|align|gather|math|displaymath|verbatim|lstlisting|minted|tabular|array|tikzpicture)\*?\}})
    |{_TAG}|(?P<declaration><![A-Za-z][^<>]*>)
    |(?<![\w`-])(?!``[^`\n]{{0,300}}'')(?P<ticks>`{{1,3}}+)[^\n]{{1,300}}?(?<!`)(?P=ticks)(?!`|[^\Ws]|s\w)
    |\\\([^\n]{{1,300}}?\\\)|(?<![\w$])\$(?=[A-Za-z\\])[^$\n]{{1,200}}(?<!\s)\$(?!\w)
    |(?<![\w:\\])\\[A-Za-z]{{2,}}\*?(?:\[[^\[\]\n]*\])?(?:{_BRACED})*|{_BRACED}
    )|{_STATEMENT}""",
    re.VERBOSE,
)
_CLOSERS = {"<!--": "-->", "<![C": "]]>", "<?ph": "?>", "<?xm": "?>", "$$": "$$", "\\[": "\\]", "/*": "*/"}
# Elements whose content is no prose either, and those that may stand inside a sentence.
_OPAQUE = {"script", "style", "pre", "table", "td", "th", "svg", "math", "option", "syntaxhighlight"}
_INLINE_CODE = {"code", "kbd", "samp", "var", "tt"}
_CODE_ELEMENTS = _OPAQUE | _INLINE_CODE
_INLINE = {
    "a",
    "abbr",
    "b",
    "cite",
    "em",
    "font",
    "i",
    "mark",
    "q",
    "s",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "u",
}
_TEXT_BLOCK = re.compile(r"p|div|li|h\d|title|blockquote|d[td]|(?:fig)?caption|label|button|body|text")
_SENTENCE_END = re.compile(r"[.?!](?![a-z0-9])|[\n\r]")
_MAY_HOLD_PIECE = re.compile(r"""[<`\\{$*]|= ?(?:["']|[\w.]+[(\[])""")
_OPEN_TAG = re.compile(r"<[A-Za-z][\w:-]*(?:\s+[\w:-]+=[^<>]*)?$")
_ANY_LINE = re.compile(r"^.*$", re.MULTILINE)


class Region(NamedTuple):
    start: int
    end: int
    # It is part of the sentence around it. Any other region lies between sentences.
    inline: bool = False


class Markup(NamedTuple):
    regions: list[Region]
    # By document, whether it may have any, and whether those of one line may depend on another line.
    marked: NDArray[np.bool_]
    reaching: NDArray[np.bool_]


def protector(document: str) -> Callable[[int], bool]:
    """A test of whether no edit may change a character. A dropped sentence takes those inside it along."""
    text = document.encode("utf-8", "surrogatepass").translate(None, _CONTINUATION_BYTES).decode("latin-1")
    lines = text.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    found = _in_document(text, [start for line, start in zip(lines, starts, strict=False) if _reach(line)])
    edges = [edge for region in found for edge in region[:2]]
    return lambda position: bisect_right(edges, position) % 2 == 1 or in_address(document, position)


def in_address(text: str | memoryview, position: int) -> bool:
    """Whether the character is in a web or e-mail address, a path or an identifier."""
    start = max(position - _LONGEST_ADDRESS, 0)
    part = text[start : position + _LONGEST_ADDRESS]
    near = part.encode("ascii", "replace") if isinstance(part, str) else bytes(part)
    tokens = _TOKEN.finditer(near, max(near.rfind(b" ", 0, position - start), 0))
    token = next((token for token in tokens if token.end() > position - start), None)
    if token is None or token.start() > position - start:
        return False
    is_target = near[max(token.start() - 1, 0) : token.start() + 1] == b"]("
    return is_target or (not token[0].isalpha() and _ADDRESS.search(token[0]) is not None)


def find_regions(
    codes: NDArray[np.uint8], line_feeds: Indices, signs: Indices, doc_starts: Indices
) -> Markup:
    """`codes` are the first bytes of a batch's characters, and `signs` is where the SIGNS stand among them."""
    lines = [(start, _reach(line)) for start, line in _suspect_lines(codes, line_feeds, signs)]
    telling, reaching = (
        np.array([start for start, reach in lines if reach >= least], np.int64) for least in (_LINE, _BEYOND)
    )
    bounds, found = telling.searchsorted(doc_starts), []
    marked = np.diff(bounds) > 0
    for doc in np.flatnonzero(marked).tolist():
        origin, limit = doc_starts[doc : doc + 2].tolist()
        text = str(codes.data[origin : limit - 2], "latin-1")
        found += _moved(
            _in_document(text, (telling[bounds[doc] : bounds[doc + 1]] - origin).tolist()), origin
        )
    return Markup(found, marked, np.diff(reaching.searchsorted(doc_starts)) > 0)


def _moved(found: list[Region], shift: int) -> list[Region]:
    return [Region(start + shift, end + shift, inline) for start, end, inline in found]


def _suspect_lines(codes: NDArray[np.uint8], line_feeds: Indices, signs: Indices) -> list[tuple[int, str]]:
    """Each with its start. Arrays and then RE2 spare nearly every line of prose the test in Python."""
    starts, ends = line_feeds[:-1] + 1, line_feeds[1:]
    last = codes.take(ends - 1)
    which = np.flatnonzero((starts < ends) & (last != ord(".")) & (last != ord("?")) & (last != ord("!")))
    if len(which) >= _MANY_LINES:
        cuts = pa.py_buffer(np.stack([starts.take(which), ends.take(which)], axis=1))
        pieces = pa.Array.from_buffers(
            pa.large_binary(), 2 * len(which) - 1, [None, cuts, pa.py_buffer(codes)]
        )
        suspect = pc.match_substring_regex(pieces.take(np.arange(0, len(pieces), 2)), SUSPECT)
        which = which[suspect.to_numpy(zero_copy_only=False)]
    else:
        which = which[[bool(_SUSPECT_BYTES.match(codes.data[starts[i] : ends[i]])) for i in which]]
    which = np.union1d(which, ends.searchsorted(signs))
    lines, data = zip(starts.take(which).tolist(), ends.take(which).tolist(), strict=True), codes.data
    return [(start, str(data[start:end], "latin-1")) for start, end in lines]


def _reach(line: str) -> int:
    """How far a region that starts on this line may reach."""
    if not _SIGN.search(line) and (line.rstrip(" \r")[-1:] in _STOPS or not is_suspect(line)):
        return _NOWHERE
    kind = kind_of(line)
    if kind in (CODE, RECORD) or _is_markdown(line) or ("<" in line and _OPEN_TAG.search(line)):
        return _BEYOND
    pieces = list(_PIECE.finditer(line)) if _MAY_HOLD_PIECE.search(line) else []
    if any(piece["opener"] or (piece["tag"] or "").lower() in _CODE_ELEMENTS for piece in pieces):
        return _BEYOND
    return _LINE if kind or pieces else _NOWHERE


def _is_markdown(line: str) -> bool:
    """Whether it may be a fence, or the rule under a table's head."""
    return "```" in line or "~~~" in line or ("|" in line and "-" in line and not line.strip("|-:> \t\r"))


def _in_document(text: str, telling: list[int]) -> list[Region]:
    """`telling` are the starts of the lines that are so. Nothing reaches from one field of a record to the next."""
    found, start = [], 0
    for field in text.split(BREAK):
        if own := telling[bisect_left(telling, start) : bisect_left(telling, start + len(field))]:
            found += _moved(_in_field(field, [line - start for line in own]), start)
        start += len(field) + len(BREAK)
    return found


def _in_field(text: str, telling: list[int]) -> list[Region]:
    lines = [(start, _line_end(text, start)) for start in telling]
    blocks = []
    if any(_is_markdown(text[start:end]) for start, end in lines):
        blocks = list(_fences_and_tables(text))
        text = _blanked(text, blocks)
    blocks += _code_lines(text, lines)
    return _merged([*blocks, *_pieces(text, lines)])


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _blanked(text: str, blocks: list[Region]) -> str:
    """The same with line breaks in place of those ordered regions."""
    parts: list[str] = []
    position = 0
    for start, end, _ in blocks:
        parts += text[position:start], "\n" * (end - start)
        position = end
    return "".join([*parts, text[position:]])


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    # Web pages indent their prose too, so indented code is left to the rules for lines.
    return MarkdownIt("commonmark").enable("table").disable(["code", "html_block", "inline", "reference"])


def _fences_and_tables(text: str) -> Iterator[Region]:
    lines = [line.span() for line in _ANY_LINE.finditer(text)]
    # A row of tildes is more often an ornament, and the parser would count a lone \r as a line.
    source = re.sub(r"(?m)^[ \t]*~{4,}.*$", "", text.replace("\r", " "))
    for token in _markdown().parse(re.sub(r"\A\xef", "", source)):
        if token.type == "fence" and token.markup[0] == "~" and not token.info.strip().isalnum():
            if any(map(reads_as_prose, token.content.splitlines())):
                continue
        elif token.type not in ("fence", "table_open"):
            continue
        first, end = token.map
        # To the parser, a paragraph right under a table is one more row.
        while token.type == "table_open" and "|" not in text[slice(*lines[end - 1])]:
            end -= 1
        yield Region(lines[first][0], lines[end - 1][1])


def _code_lines(text: str, lines: list[tuple[int, int]]) -> Iterator[Region]:
    """The lines that are plainly code or data, with those around them that may be."""
    reached = -1
    for start, end in lines:
        if start <= reached or not (kind := kind_of(text[start:end])):
            continue
        if kind in (CODE, RECORD):
            start, end = _grown_up(text, start, reached, kind), _grown_down(text, end, kind)
        # A long string is code, whatever it says.
        read = start
        while kind == CODE and text.count(_LONG_QUOTE, read, end) % 2:
            if not (read := text.find(_LONG_QUOTE, end, end + _LONGEST_STRING) + 1):
                break
            end = _grown_down(text, _line_end(text, read), kind)
        reached = end
        yield Region(start, end)


def _grown_up(text: str, start: int, floor: int, kind: str) -> int:
    edge, after_gap = start, False
    while edge - 1 > floor:
        line = text[text.rfind("\n", 0, edge - 1) + 1 : edge - 1]
        edge -= len(line) + 1
        if not line.strip():
            after_gap = True
        elif continues(line, kind, after_gap, below=False):
            start, after_gap = edge, False
        else:
            break
    return start


def _grown_down(text: str, end: int, kind: str) -> int:
    after_gap = False
    for line in _ANY_LINE.finditer(text, end + 1):
        if not line[0].strip():
            after_gap = True
        elif kind_of(line[0]) == kind or continues(line[0], kind, after_gap, below=True):
            end, after_gap = line.end(), False
        elif kind != CODE or not is_comment(line[0]):  # A comment is code if more code follows it.
            break
    return end


def _pieces(text: str, lines: list[tuple[int, int]]) -> Iterator[Region]:
    """Tags, inline code and formulas, which begin on a telling line and may end on a later one."""
    position = 0
    # The closers that the rest of the text lacks, so that none is searched for twice.
    missing: set[str] = set()

    def past(closer: str, start: int) -> int:
        if closer not in missing and (found := re.compile(re.escape(closer), re.I).search(text, start)):
            return found.end()
        missing.add(closer)
        return 0

    opened: dict[str, re.Match[str]] = {}
    for start, end in lines:
        position = max(position, start)
        limit = end + 2000 if _OPEN_TAG.search(text, start, end) else end
        while (piece := _PIECE.search(text, position, limit)) and piece.start() < end:
            position, name = piece.end(), (piece["tag"] or "").lower()
            if opener := piece["opener"]:
                closer = _CLOSERS.get(opener[:4]) or opener.replace("begin", "end")
                # "$$" is also a price range, so a formula has no prose in it.
                closed = past(closer, position)
                if closed and not (opener == "$$" and reads_as_prose(text[position:closed])):
                    position = closed
                yield Region(piece.start(), position)
            elif not name:
                alone = (
                    piece.end() - piece.start() >= len(text[start:end].strip())
                    if end - start < 999
                    else False
                )
                yield Region(*piece.span(), inline=not alone and not piece["declaration"])
            elif piece["closes"]:
                yield from _element(text, name, opened.pop(name, None), piece)
            elif name in _CODE_ELEMENTS and (closed := past(f"</{name}>", position)):
                position = closed
                inline = name in _INLINE_CODE and "\n" not in text[piece.start() : closed]
                yield Region(piece.start(), closed, inline)
            else:
                if name in opened:
                    yield Region(*opened[name].span())
                opened[name] = piece
    yield from (Region(*tag.span()) for tag in opened.values())


def _element(text: str, name: str, opening: re.Match[str] | None, closing: re.Match[str]) -> Iterator[Region]:
    """Two tags are part of a sentence only if none can end between them, so that a drop takes both."""
    if not opening:
        yield Region(*closing.span())
        return
    content = text[opening.end() : min(closing.start(), opening.end() + 1000)]
    unbroken = len(content) < 1000 and not _SENTENCE_END.search(content)
    if name not in _INLINE and unbroken and content.count(" ") < 2 and not _TEXT_BLOCK.fullmatch(name):
        yield Region(opening.start(), closing.end())  # <gender>female</gender>
        return
    inner = {tag["tag"].lower() for tag in re.finditer(_TAG, content)}
    inline = name in _INLINE and unbroken and inner <= _INLINE | _INLINE_CODE
    yield from (Region(*tag.span(), inline) for tag in (opening, closing))


def _merged(found: list[Region]) -> list[Region]:
    merged: list[Region] = []
    for region in sorted(found):
        if merged and region.start < merged[-1].end:
            last = merged[-1]
            merged[-1] = Region(last.start, max(last.end, region.end), last.inline and region.inline)
        else:
            merged.append(region)
    return merged
