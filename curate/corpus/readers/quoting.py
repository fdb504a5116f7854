"""Whether a table's quotation marks enclose cells or are text, judged from all of its lines."""

import re
from collections.abc import Iterable, Sequence

from curate.base.errors import CurateError

QUOTING_CURE = "If quotation marks are plain text in this file, give --quoting none"

_OPENED = re.compile(r'"(?:[^"]++|"")*+')
_ENCLOSED = re.compile(_OPENED.pattern + '"')
_BACKSLASHED = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def in_doubt(name: str, line: int, cause: str) -> CurateError:
    return CurateError(
        f"{name}, line {line} has {cause}, so the quoting is in doubt. "
        f"{QUOTING_CURE}; if they enclose cells, give --quoting csv."
    )


def tabs_are_quoted(lines: Iterable[tuple[int, str]], name: str) -> bool:
    """Some programs quote TSV as they do CSV, and others never quote. `lines` start at the header."""
    header_line = width = enclosed_at = 0
    has_escapes = has_strays = False
    for number, line in lines:
        if not header_line:
            header_line, width = number, line.count("\t") + 1
        if line.count("\t") + 1 != width and line.strip():
            return True  # Only quoting can make a row of this line.
        for cell in line.rstrip("\r\n").split("\t") if '"' in line else ():
            if _ENCLOSED.fullmatch(cell):
                enclosed_at = enclosed_at or number
                has_escapes |= '""' in cell or number == header_line
            elif _BACKSLASHED.fullmatch(cell):
                raise in_doubt(name, number, "a quotation mark after a backslash")
            elif width == 1 and _OPENED.fullmatch(cell):
                raise in_doubt(name, number, "a quotation mark that does not close on that line")
            elif '"' in cell:
                has_strays = True
    if enclosed_at and has_escapes == has_strays:
        raise in_doubt(name, enclosed_at, "a cell between quotation marks")
    return not has_strays


def look_like_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one quoted row could be several rows that two stray marks have joined."""
    if width == 1:
        return False
    # In prose, a comma or semicolon comes before a space, or inside a number.
    separator = re.compile(
        {",": r",(?!\s|(?<=\d,)\d{3}\b)", ";": r";(?!\s)"}.get(delimiter, f"[{delimiter}]")
    )

    def form(line: str) -> tuple[bool, ...]:
        first = line.partition(delimiter)[0]
        is_wide = len(separator.findall(line.rstrip("\r\n"))) >= width - 1
        return (is_wide,) if lines[0].startswith('"') else (is_wide, first.isdigit(), " " in first)

    if not (own := form(lines[0]))[0] or any('""' in line for line in lines):
        return False
    alike = [form(line) == own for line in lines[1:] if line.strip()]
    return 2 * sum(alike) >= len(alike)
