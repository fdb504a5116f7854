"""An article's prose, from its wikitext. mwparserfromhell parses; this decides what is prose."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from curate.corpus.wikitext.tags import BREAK, without_tags
from curate.corpus.wikitext.templates import quantity_in, wording_of

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_EMPHASIS = re.compile(r"'{5}|'{2,3}(?!')")
_SWITCH = re.compile(r"__[A-Z]+__")

# The parser searches the rest of the page for the end of each opener, so many unclosed ones would stall it.
_MOST_UNCLOSED = 50
_CLOSERS = {"{{{": "}}}", "{{": "}}", "{|": "|}", "[[": "]]", "[": "]"}
_BRACKET = re.compile(r"\{\{\{?|\{\||\[\[|\[(?=\w+:|//)|\}\}|^[ \t]*\|\}(?!\})|\]\]?", re.MULTILINE)

_PICTURE_OR_CATEGORY = re.compile(r"\s*(?:file|image|category)\s*:", re.IGNORECASE)
_OTHER_LANGUAGE = re.compile(r"(?:simple|[a-z]{2,3}(?:-[a-z]+)*):")

_MID_SENTENCE = re.compile(r"(?:[\w,] |\()\Z")

# What broken markup leaves behind, once the parser has passed it on as text.
_TABLE_LINE = re.compile(r"[\s:]*(?:\{\||\||!|\}\})")
_STRAY = re.compile(r"\{\{.*|\}\}+|\[\[(?:[^\[\]|]*\|)?|\]\]+")
# And what a dropped template leaves: "Paris ( ; born" or "Paris ()".
_SCARS = (
    (re.compile(r"[ \t\xa0]{2,}"), " "),
    (re.compile(r"\([ ,;:]+"), "("),
    (re.compile(r"(?<![ ,;:])[ ,;:]+\)"), ")"),
    (re.compile(r"(?: |^)\(\)"), ""),
    (re.compile(r"^(?:[ ,;:|*#]|\.(?= ))+"), ""),
    (re.compile(r" (?=[,.;](?: |$))"), ""),
    (re.compile(r",(?=[,.](?: |$))"), ""),
)
# Marks a heading, followed by its level. XML can't hold this character, so no article does.
_HEADING = "\x01"


def to_prose(wikitext: str) -> str:
    """Paragraphs and headings, each on a line, without templates, tables, pictures or footnotes."""
    source = without_tags(_COMMENT.sub("", wikitext).replace(_HEADING, ""))
    source = _without_unclosed(source)
    text = _render(mwparserfromhell.parse(_SWITCH.sub("", _EMPHASIS.sub("", source)), skip_style_tags=True))
    lines = [_tidy(line) for line in re.split(f"[\n{BREAK}]", text) if not _TABLE_LINE.match(line)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_without_empty_sections(lines))).strip()


def _unclosed(source: str) -> Iterator[tuple[int, int]]:
    """The openers that nothing closes before the page, or the brackets around them, end."""
    stack: list[re.Match[str]] = []
    awaited: Counter[str] = Counter()
    position = 0
    while found := _BRACKET.search(source, position):
        position, bracket = found.end(), found[0].lstrip()
        if bracket in _CLOSERS:
            stack.append(found)
            awaited[_CLOSERS[bracket]] += 1
            continue
        if stack and source.startswith(nearest := _CLOSERS[stack[-1][0]], found.start()):
            position, bracket = found.start() + len(nearest), nearest
        while awaited[bracket]:
            closer = _CLOSERS[(opener := stack.pop())[0]]
            awaited[closer] -= 1
            if closer == bracket:
                break
            yield opener.span()
    yield from (opener.span() for opener in stack)


def _without_unclosed(source: str) -> str:
    unclosed = sorted(_unclosed(source))
    if len(unclosed) <= _MOST_UNCLOSED:
        return source
    spans = pairwise([(0, 0), *unclosed, (len(source), 0)])
    return " ".join(source[start:stop] for (_, start), (stop, _) in spans)


def _render(code: Wikicode | None) -> str:
    pieces, after_template = [""], False
    for node in () if code is None else code.nodes:
        is_template = isinstance(node, nodes.Template)
        piece = _render_template(node, pieces[-1][-2:]) if is_template else _render_node(node)
        # Whatever a template stood for, it did not make one number of two.
        if (is_template or after_template) and piece[:1].isdecimal() and pieces[-1][-1:].isdecimal():
            pieces.append(" ")
        after_template = is_template or (after_template and not piece)
        if piece:
            pieces.append(piece)
    return "".join(pieces)


def _render_node(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return str(node.value)
    if isinstance(node, nodes.Wikilink):
        if _PICTURE_OR_CATEGORY.match(target := str(node.title)) or (
            not node.text and _OTHER_LANGUAGE.match(target)
        ):
            return ""
        return _render(node.text) or _render(node.title).strip().removeprefix(":")
    if isinstance(node, nodes.Tag):  # A table, a rule, or the mark of a list item.
        return " " if node.tag == "dd" else ""
    if isinstance(node, nodes.Heading):
        return f"{_HEADING}{node.level}{_render(node.title).strip()}"
    if isinstance(node, nodes.ExternalLink):
        return _render(node.title if node.brackets else node.url)
    if isinstance(node, nodes.HTMLEntity):
        character = str(node.normalize())
        return character if character.isprintable() or character.isspace() else ""
    return ""


def _render_template(template: Any, before: str) -> str:
    # A parser function, such as formatnum, has its first parameter after a colon.
    name, colon, _ = str(template.name).strip().removeprefix("Template:").partition(":")
    name = name.strip().lower().replace("_", " ")
    wording = wording_of(name)
    if not (wording or _MID_SENTENCE.search(before)):
        return ""
    named = {str(part.name).strip(): _render(part.value).strip() for part in template.params}
    unnamed = [named.get(str(place), "") for place in range(1, sum(map(str.isdecimal, named)) + 1)]
    if colon:
        unnamed.insert(0, _render(template.name).partition(":")[2].strip())
    return wording(unnamed, named) if wording else quantity_in(name, unnamed)


def _tidy(line: str) -> str:
    # Twice, since taking out one piece can bring the halves of another together.
    for pattern, replacement in ((_STRAY, ""), *_SCARS, (_STRAY, "")):
        line = pattern.sub(replacement, line)
    return line.strip() if any(map(str.isalnum, line)) else ""


def _without_empty_sections(lines: list[str]) -> Iterator[str]:
    waiting: list[str] = []
    for line in lines:
        if line.startswith(_HEADING):
            waiting = [heading for heading in waiting if heading[1] < line[1]] + [line]
        elif line or not waiting:
            for heading in waiting:
                yield from ("", heading[2:].replace(_HEADING, ""))
            waiting = []
            yield re.sub(f"{_HEADING}.", "", line)
