"""Downloads that are tried again, go on where they stopped, and are checked."""

import os
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from curate.base.console import progress
from curate.base.errors import CurateError
from curate.base.fetching.cache import writing_to_cache
from curate.base.hashing import file_sha256
from curate.base.paths import cache_dir

BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
# A machine with no network should hear so at once, so a failed connection gets only one more try.
RETRY = Retry(total=5, connect=1, backoff_factor=1, status_forcelist=BUSY_STATUSES, raise_on_status=False)

# A file's SHA-256 or, where that is not known, a test of what it holds.
Check = str | Callable[[Path], bool]


def github_url(repo: str, commit: str, path: str) -> str:
    """A pinned GitHub file. `CURATE_GITHUB_MIRROR` names another server with the same paths."""
    root = os.environ.get("CURATE_GITHUB_MIRROR", "https://raw.githubusercontent.com")
    return f"{root.rstrip('/')}/{repo}/{commit}/{path}"


def cached(url: str, name: str, check: Check) -> Path:
    """The file `name` in the user's cache, fetched from `url` on first use, and again if it is damaged."""
    target = cache_dir() / name
    if _fault(target, check):
        with writing_to_cache(target, megabytes=100):
            if _fault(target, check):
                download(url, target, check)
    return target


def download(url: str, target: Path, check: Check) -> None:
    """Fetch `url` as `target`, going on from where an earlier try stopped."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.download")
    try:
        _append_rest(url, partial, target.name)
    except requests.RequestException as error:
        refusal = error.response
        cause = type(error).__name__ if refusal is None else f"HTTP {refusal.status_code}"
        raise CurateError(
            f"Could not fetch {url} ({cause}). Run this again with a network, or save that file as {target}."
        ) from error
    keep_if_right(partial, target, check, url)


def keep_if_right(fetched: Path, target: Path, check: Check, origin: str) -> None:
    if fault := _fault(fetched, check):
        fetched.unlink()
        raise CurateError(f"{origin} {fault}. It was discarded; try again, or save that file as {target}.")
    fetched.replace(target)


def _fault(path: Path, check: Check) -> str | None:
    if not os.access(path, os.R_OK):
        return "can't be read"
    if callable(check):
        return None if check(path) else "does not hold the expected items"
    found = file_sha256(path)
    return None if found == check else f"has sha256 {found}, not the pinned {check}"


def _append_rest(url: str, partial: Path, label: str) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    # A byte range counts the file's own bytes only if the server doesn't compress them.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    with session, session.get(url, headers=headers, stream=True, timeout=60) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        left = int(response.headers.get("Content-Length", 0)) or None
        with partial.open(mode) as file, progress(label, left, in_bytes=True) as advance:
            for block in response.iter_content(1 << 16):
                advance(file.write(block))
