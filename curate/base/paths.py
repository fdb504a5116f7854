"""Where shipped data, fetched files and the user's own data live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent.parent


def shipped(folder: str) -> Path:
    """`lexicons` or `corpora`: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def cache_dir() -> Path:
    return Path(os.environ.get("CURATE_CACHE") or platformdirs.user_cache_path("curate"))


def local_data(relative: str) -> Path | None:
    """The file or folder under `CURATE_DATA`, if that is set and holds it."""
    root = os.environ.get("CURATE_DATA")
    return Path(root, relative) if root and Path(root, relative).exists() else None
