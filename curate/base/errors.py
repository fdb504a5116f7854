"""The one error that users see."""

import difflib
import importlib.util
from collections.abc import Iterable


class CurateError(Exception):
    """Something the user can fix. The message is one line: the file, the cause and the cure."""


def suggest(wanted: str, known: Iterable[str]) -> str:
    """The end of an error about an unknown name: the nearest known one, then all of them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(wanted.lower(), names, n=1)
    hint = f"Did you mean {nearest[0]}? " if nearest else ""
    return f"{hint}Choose from: {', '.join(names)}."


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Refuse `purpose` unless `module`, which the optional `extra` installs, is there."""
    if importlib.util.find_spec(module) is None:
        raise CurateError(
            f"{purpose} needs {module}, which is not installed. "
            f"In curate's checkout, run: pip install '.[{extra}]'"
        )
