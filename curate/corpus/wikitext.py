"""An article's prose, from its wikitext. mwparserfromhell parses; this decides what is prose."""

import re
from collections.abc import Iterator
from itertools import pairwise

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

# MediaWiki too takes these out before it parses. They are most of the parser's work, and of its mistakes.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_REFERENCE = re.compile(
    r"<ref(?:\s[^<>]*)?(?:/\s*>|(?<!/)>(?:(?!<ref[\s>]).)*?</ref\s*>)", re.DOTALL | re.IGNORECASE
)
_EMPHASIS = re.compile(r"'{5}|'{2,3}(?!')")
_SWITCH = re.compile(r"__[A-Z]+__")

# The parser searches the rest of the page for the end of each opener, so many unclosed ones would stall it.
_MOST_UNCLOSED = 50
_PAIRS = tuple(
    re.compile(f"({opener})|{closer}")
    for opener, closer in (
        (r"\{\{", r"\}\}"),
        (r"\{\|", r"\|\}"),
        (r"\[", r"\]"),
        (r"<(?=[^\s/])", ">"),
        (r"<(?!(?i:[bh]r|li|t[dhr]|d[dt])\b)\w[^<>]*(?<!/)>", "</"),
    )
)

_NOT_PROSE = frozenset(
    [
        "ref",
        "references",
        "table",
        "tr",
        "td",
        "th",
        "caption",
        "gallery",
        "imagemap",
        "timeline",
        "graph",
        "score",
        "math",
        "chem",
        "ce",
        "hiero",
        "source",
        "syntaxhighlight",
        "pre",
        "templatedata",
        "templatestyles",
        "mapframe",
        "maplink",
        "inputbox",
        "categorytree",
        "includeonly",
        "script",
        "style",
        "indicator",
    ]
)
_OWN_LINES = frozenset(("blockquote", "p", "div", "poem", "center"))
_PICTURE_OR_CATEGORY = re.compile(r"\s*(?:file|image|category)\s*:", re.IGNORECASE)
_OTHER_LANGUAGE = re.compile(r"(?:simple|[a-z]{2,3}(?:-[a-z]+)*):")

# Templates that stand for words in a sentence: which unnamed parameter holds them, or what they print.
_SHOWN_PARAMETER = dict.fromkeys(
    (
        "nowrap",
        "nobr",
        "small",
        "smallcaps",
        "sc",
        "em",
        "strong",
        "nihongo",
        "abbr",
        "ill",
        "val",
        "sic",
        "math",
        "mvar",
        "var",
    ),
    0,
) | {"lang": 1, "transl": -1, "transliteration": -1}
_QUOTATIONS = frozenset(("quote", "blockquote", "cquote", "quotation", "bquote"))
_PRINTS = {"ndash": "–", "mdash": "—", "snd": " – ", "spaced ndash": " – ", "nbsp": " ", "'": "'", "'s": "'s"}
_RANGE_WORDS = frozenset(("to", "-", "–", "and", "or", "by", "x", "to(-)", "and(-)"))

# What broken markup leaves behind, once the parser has passed it on as text.
_TABLE_LINE = re.compile(r"[\s:]*(?:\{\||\||!|\}\})")
_STRAY = re.compile(r"\{\{.*|\}\}+|\[\[(?:[^\[\]|]*\|)?|\]\]+|</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*)?/?>")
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
    source = _REFERENCE.sub("", _COMMENT.sub("", wikitext)).replace(_HEADING, "")
    for pair in _PAIRS:
        source = _without_unclosed(source, pair)
    text = _render(mwparserfromhell.parse(_SWITCH.sub("", _EMPHASIS.sub("", source)), skip_style_tags=True))
    lines = [_tidy(line) for line in text.split("\n") if not _TABLE_LINE.match(line)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_without_empty_sections(lines))).strip()


def _without_unclosed(source: str, pair: re.Pattern[str]) -> str:
    unclosed: list[tuple[int, int]] = []
    for found in pair.finditer(source):
        if found[1]:
            unclosed.append(found.span())
        elif unclosed:
            unclosed.pop()
    if len(unclosed) <= _MOST_UNCLOSED:
        return source
    spans = pairwise([(0, 0), *unclosed, (len(source), 0)])
    return " ".join(source[start:stop] for (_, start), (stop, _) in spans)


def _render(code: Wikicode | None) -> str:
    return "" if code is None else "".join(map(_render_node, code.nodes))


def _render_node(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return str(node.value)
    if isinstance(node, nodes.Wikilink):
        if _PICTURE_OR_CATEGORY.match(target := str(node.title)) or (
            not node.text and _OTHER_LANGUAGE.match(target)
        ):
            return ""
        return _render(node.text) or _render(node.title).strip().removeprefix(":")
    if isinstance(node, nodes.Template):
        return _render_template(node)
    if isinstance(node, nodes.Tag):
        return _render_tag(node)
    if isinstance(node, nodes.Heading):
        return f"{_HEADING}{node.level}{_render(node.title).strip()}"
    if isinstance(node, nodes.ExternalLink):
        return _render(node.title if node.brackets else node.url)
    if isinstance(node, nodes.HTMLEntity):
        character = str(node.normalize())
        return character if character.isprintable() or character.isspace() else ""
    return ""


def _render_tag(tag: nodes.Tag) -> str:
    name = str(tag.tag).strip().lower()
    if name in _NOT_PROSE:
        return ""
    if name == "br" or (name in ("li", "dd") and not tag.wiki_markup):
        return f" {_render(tag.contents)}"
    if name == "dd":
        return " "
    return f"\n{_render(tag.contents)}\n" if name in _OWN_LINES else _render(tag.contents)


def _render_template(template: nodes.Template) -> str:
    name = str(template.name).strip().lower().replace("_", " ")
    unnamed = [parameter.value for parameter in template.params if not parameter.showkey]
    if name in ("convert", "cvt"):
        return _measure([_render(value).strip() for value in unnamed[:4]])
    if name in _QUOTATIONS:
        named = [p.value for p in template.params if str(p.name).strip() in ("text", "quote", "1")]
        return f"\n{_render(named[0])}\n" if named else ""
    if name == "as of" and unnamed:
        return f"{'as' if template.has('lc') else 'As'} of {_render(unnamed[0]).strip()}"
    if name in _SHOWN_PARAMETER and len(unnamed) > max(_SHOWN_PARAMETER[name], 0):
        return _render(unnamed[_SHOWN_PARAMETER[name]])
    return _PRINTS.get(name, "")


def _measure(parts: list[str]) -> str:
    """`5|km|mi` is "5 km", and `5|to|7|km` is "5 to 7 km"."""
    is_range = len(parts) == 4 and parts[1] in _RANGE_WORDS
    return " ".join(parts if is_range else parts[:2]).replace("(-)", "")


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
