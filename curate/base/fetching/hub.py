"""Files on the Hugging Face Hub, through its own client, with errors that name the cure."""

import os
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import errors, hf_hub_download

from curate.base.errors import CurateError
from curate.base.fetching.download import BUSY_STATUSES, RETRY
from curate.base.paths import cache_dir

_Result = TypeVar("_Result")
_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"
# The most specific kind comes first.
_REFUSALS: dict[type[Exception], str] = {
    errors.OfflineModeIsEnabled: "needs the Hub, and HF_HUB_OFFLINE is set. Unset it.",
    errors.GatedRepoError: f"is gated. Accept its terms on its page on the Hub, then {_LOG_IN}.",
    errors.RepositoryNotFoundError: f"is private, or does not exist. Check the name; if it is private, {_LOG_IN}.",
    errors.RevisionNotFoundError: "names a revision that does not exist. Check what follows the @.",
    errors.RemoteEntryNotFoundError: "does not exist. Check the path.",
}


def hub_file(label: str, repo: str, name: str, revision: str | None, kind: str, **options: Any) -> Path:
    """The file, downloaded once into curate's cache. `options` go to `hf_hub_download`."""
    options = {"cache_dir": cache_dir() / "hub", "endpoint": os.environ.get("HF_ENDPOINT"), **options}
    return Path(
        ask_hub(label, lambda: hf_hub_download(repo, name, revision=revision, repo_type=kind, **options))
    )


def ask_hub(label: str, request: Callable[[], _Result]) -> _Result:
    """The client tries only some of its requests again when the Hub is busy, so this covers the rest."""
    tries = count()
    while True:
        try:
            return request()
        except Exception as error:
            causes = _chain(error)
            status = next(
                (c.response.status_code for c in causes if isinstance(c, errors.HfHubHTTPError)), None
            )
            if status in BUSY_STATUSES and (tried := next(tries)) < 2:
                time.sleep(RETRY.backoff_factor * 2**tried)
            elif message := _explained(causes, status):
                raise CurateError(f"{label} {message}") from error
            else:
                raise


def _chain(error: BaseException | None) -> list[BaseException]:
    return [error, *_chain(error.__cause__)] if error else []


def _explained(causes: list[BaseException], status: int | None) -> str | None:
    for kind, message in _REFUSALS.items():
        if any(isinstance(cause, kind) for cause in causes):
            return message
    if status in (401, 403):
        return f"was refused (HTTP {status}). With a token that may read it, {_LOG_IN}."
    if status:
        return f"could not be fetched (HTTP {status}). Try again later."
    # A full disk or a missing path is the caller's to explain.
    if type(causes[0]).__module__ == "builtins" and len(causes) == 1 and _is_local(causes[0]):
        return None
    return f"could not be fetched ({type(causes[-1]).__name__}). Check the address and the network, and try again."


def _is_local(error: BaseException) -> bool:
    return isinstance(error, FileNotFoundError) or bool(getattr(error, "errno", None))
