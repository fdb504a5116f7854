"""Resumable downloads, checked by hash."""

import os
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock

from curate.base.console import progress
from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.base.paths import cache_dir


def github_url(repo: str, commit: str, path: str) -> str:
    """A pinned GitHub file. `CURATE_GITHUB_MIRROR` names another server with the same paths."""
    root = os.environ.get("CURATE_GITHUB_MIRROR", "https://raw.githubusercontent.com")
    return f"{root.rstrip('/')}/{repo}/{commit}/{path}"


def cached(url: str, name: str, sha256: str | None) -> Path:
    """The file `name` in the user's cache, fetched from `url` on first use."""
    target = cache_dir() / name
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            download(url, target, sha256)
    return target


def download(url: str, target: Path, sha256: str | None) -> None:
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
    if sha256 and (found := file_sha256(partial)) != sha256:
        partial.unlink()
        raise CurateError(f"{url} has sha256 {found}, not the pinned {sha256}. It was discarded; try again.")
    partial.replace(target)


def _append_rest(url: str, partial: Path, label: str) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    # A byte range counts the file's own bytes only if the server doesn't compress them.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        left = int(response.headers.get("Content-Length", 0)) or None
        with partial.open(mode) as file, progress(label, left, in_bytes=True) as advance:
            for block in response.iter_content(1 << 16):
                advance(file.write(block))
