"""A lexicon as plain text, for `curate groups`."""

import textwrap
from collections.abc import Iterable, Mapping

from curate.text.lexicon.groups import Group, Lexicon

_WIDTH = 100


def group_table(lexicon: Lexicon) -> str:
    rows = [["group", "axis", "counterpart", "terms", "stereotypical", "anti-stereotypical"]]
    for group in lexicon.groups.values():
        terms = sum(not term.unmarked for term in group.terms)
        counts = (terms, _count(group.stereotypical), _count(group.anti_stereotypical))
        rows.append([group.name, group.axis, group.counterpart or "-", *map(str, counts)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def group_details(group: Group) -> str:
    lines = [f"{group.name} ({group.label}), on the {group.axis} axis"]
    lines += _item("counterpart", [group.counterpart or ""]) + _item("aliases", group.aliases)
    lines += ["", "Terms"]
    for kind in dict.fromkeys(term.kind for term in group.terms):
        terms = [term for term in group.terms if term.kind == kind and not term.unmarked]
        lines += _item(kind, ["/".join(dict.fromkeys(term.forms.values())) for term in terms])
    if group.slurs:
        lines.append(f"  slurs: {len(group.slurs)}, not shown here, and their disguised spellings")
    for side, source in group.sources.items():
        lines += ["", f"{side.replace('_', '-').capitalize()} attributes", *_item("source", [source])]
        for category, names in getattr(group, side).items():
            lines += _item(category, names)
    return "\n".join(lines)


def _count(side: Mapping[str, tuple[str, ...]]) -> int:
    return sum(map(len, side.values()))


def _item(label: str, words: Iterable[str]) -> list[str]:
    return textwrap.wrap(
        ", ".join(words),
        _WIDTH,
        initial_indent=f"  {label}: ",
        subsequent_indent="    ",
        break_on_hyphens=False,
    )
