"""Numbers as people read them. A missing one is a dash."""

import re
from collections.abc import Sequence

from curate.base.console import printable

MISSING = "–"


def count(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


def short(amount: int, width: int) -> str:
    """The count in full if it fits `width` characters, else in thousands, millions and so on."""
    if len(count(amount)) <= width:
        return count(amount)
    power = min((len(str(amount)) - 1) // 3, 4)
    return f"{amount / 1000**power:.{max(0, width - 5)}f}{' kMGT'[power]}"


def decimal(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z,.{digits}f}"


def signed(value: float | None, digits: int = 1) -> str:
    if value is None:
        return MISSING
    return f"{value:+,.{digits}f}" if round(value, digits) else f"{0:.{digits}f}"


def percent(share: float | None, digits: int = 1) -> str:
    """A share from 0 to 1. Only none reads as 0%, and only all as 100%."""
    if share is None:
        return MISSING
    if 0 < share < 0.001 and digits == 1:
        digits = 2
    step = 10**-digits
    if 0 < 100 * share <= step / 2:
        return f"<{step:g}%"
    if 0 < 100 * (1 - share) <= step / 2:
        return f">{100 - step:g}%"
    return f"{100 * share:.{digits}f}%"


def points(shift: float | None) -> str:
    """A shift in percentage points, with as many digits as it takes to show which way it went."""
    return signed(shift, next((digits for digits in (1, 2, 3) if round(shift or 0, digits)), 1))


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if abs(amount) == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def markdown_text(text: str) -> str:
    """On one line, with nothing that Markdown would act on."""
    return re.sub(r"[\\`*_<>\[\]|&]", r"\\\g<0>", " ".join(printable(text).split()))
