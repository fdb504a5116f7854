"""Wikitext without its HTML tags. The parser would search the whole page for the end of each unclosed one."""

import re
from collections import defaultdict

from curate.corpus.wikitext.templates import lowered, raised

# Stands for a line break that the parser must not see. XML can't hold this character, so no article does.
BREAK = "\x02"

_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)((?:[\s/][^<>]*+)?)>")
_NOT_PROSE = re.compile(
    "ref|references|table|tr|td|th|caption|gallery|imagemap|timeline|graph|score|hiero|source|syntaxhighlight"
    "|pre|templatedata|templatestyles|mapframe|maplink|inputbox|categorytree|includeonly|script|style|indicator"
)
_FORMULAS = ("math", "chem", "ce")
_SEPARATORS = dict.fromkeys(("blockquote", "p", "div", "poem", "center"), BREAK) | dict.fromkeys(
    ("br", "hr", "li", "dd", "dt", "tr", "td", "th"), " "
)
_TEX_SIGNS = {
    "times": "×",
    "cdot": "·",
    "pm": "±",
    "approx": "≈",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
}
_TEX_SIGNS |= {"pi": "π", "%": "%", ",": " ", ";": " ", " ": " ", "!": "", "scriptstyle": "", "textstyle": ""}


def without_tags(source: str) -> str:
    tags = [tag for tag in _TAG.finditer(source) if _is_markup(tag)]
    closers = _closers(tags)
    pieces, done, script_ends = [], 0, set()
    for tag in tags:
        if tag.start() < done:
            continue
        pieces.append(source[done : tag.start()])
        name, closer, done = tag[2].lower(), closers.get(tag.start()), tag.end()
        if closer and name in ("sup", "sub"):
            pieces.append(f"{{{{{name}|1=")
            script_ends.add(closer.start())
        elif name in ("sup", "sub") and not tag[1]:
            pieces.append("^" if name == "sup" else "_")
        elif tag.start() in script_ends:
            pieces.append("}}")
        elif closer and (name == "nowiki" or name in _FORMULAS):
            inside, done = source[done : closer.start()], closer.end()
            pieces.append(_literal(inside if name == "nowiki" else _plain_formula(inside)))
        elif _NOT_PROSE.fullmatch(name):
            done = closer.end() if closer else done
            is_between_digits = source[tag.start() - 1].isdigit() and source[done : done + 1].isdigit()
            pieces.append(" " if is_between_digits else _SEPARATORS.get(name, ""))
        else:
            pieces.append(_SEPARATORS.get(name, ""))
    return "".join([*pieces, source[done:]]).replace("<", "&lt;")


def _is_markup(tag: re.Match[str]) -> bool:
    """As opposed to the middle of "x<y and z>3"."""
    return "=" in tag[3] or not re.search(r"\w", tag[3]) or bool(_NOT_PROSE.fullmatch(tag[2].lower()))


def _closers(tags: list[re.Match[str]]) -> dict[int, re.Match[str]]:
    """The closing tag of each opening one that has one, by where that starts."""
    closers = {}
    opened: dict[str, list[int]] = defaultdict(list)
    for tag in tags:
        starts = opened[tag[2].lower()]
        if tag[1] and starts:
            closers[starts.pop()] = tag
        elif not tag[1] and not tag[3].rstrip().endswith("/"):
            starts.append(tag.start())
    return closers


def _literal(text: str) -> str:
    return re.sub(r"[][{}|'=*:]", lambda sign: f"&#{ord(sign[0])};", text)


def _plain_formula(tex: str) -> str:
    """A number or a simple formula. Nothing, if it needs TeX to be read."""
    text = re.sub(r"\\([a-zA-Z]+|.)", lambda command: _TEX_SIGNS.get(command[1], command[0]), tex)
    text = re.sub(r"\\[td]?frac\{(\w+)\}\{(\w+)\}", r" \1/\2", text.replace("{,}", ",").replace("~", " "))
    text = re.sub(
        r"([_^])(?:\{([^{}]*)\}|(\w))",
        lambda script: (raised if script[1] == "^" else lowered)(script[2] or script[3] or ""),
        text,
    )
    return "" if re.search(r"[\\{}]", text) else " ".join(text.split())
