"""The one test of whether a folder is a run's. The code that finds a corpus's files needs it too."""

import json
from collections.abc import Callable
from typing import Any

MANIFEST, EDITS, WORK = "manifest.json", "edits", ".work"


def manifest_of_run(content: bytes, holds: Callable[[str], bool]) -> dict[str, Any] | None:
    """A run's manifest, an empty one if it is damaged, or None if the folder is not a run's.

    `content` is that of the folder's manifest.json, and `holds` says whether the folder has a name in it.
    """
    try:
        stored = json.loads(content)
    except ValueError:
        stored = None
    if isinstance(stored, dict) and stored:
        return stored if {"format_version", "finished"} <= stored.keys() else None
    return {} if holds(MANIFEST) and (holds(EDITS) or holds(WORK)) else None
