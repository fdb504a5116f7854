"""Public corpora by name, as `corpora/sources.toml` pins them."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.base.paths import shipped

_FORMAT_VERSION = 1


class HubFile(NamedTuple):
    dataset: str
    revision: str
    file: str


@dataclass(frozen=True)
class PublicSource:
    description: str
    licence: str
    origin: str | HubFile
    sha256: str
    save_as: str


def public_sources(listing: Path | None = None) -> dict[str, PublicSource]:
    """The shipped list, or the user's own in the same format."""
    path = listing or shipped("corpora") / "sources.toml"
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
        if content["format_version"] > _FORMAT_VERSION:
            raise CurateError(f"{path} has a newer format than this curate reads. Upgrade curate.")
        return {name: _source(entry) for name, entry in content["sources"].items()}
    except OSError as error:
        raise CurateError(f"{path} can't be read ({error.strerror}). Check the path.") from error
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise CurateError(
            f"{path} is not a list of sources ({cause}). Follow corpora/sources.toml."
        ) from error


def _source(entry: dict[str, Any]) -> PublicSource:
    hub = entry.get("hub")
    origin = HubFile(hub["dataset"], hub["revision"], hub["file"]) if hub else entry["url"]
    name = Path(entry["save_as"]).name
    return PublicSource(entry.get("description", ""), entry["licence"], origin, entry["sha256"].lower(), name)


def fetch_source(source: PublicSource, target: Path, *, overwrite: bool = False) -> bool:
    """Download it as `target`, unless it is there already. Returns whether it downloaded."""
    from curate.base.download import download

    try:
        if target.exists():
            if file_sha256(target) == source.sha256:
                return False
            if not overwrite:
                raise CurateError(
                    f"{target} holds something else. Name another file with -o, or add --overwrite."
                )
        if isinstance(source.origin, HubFile):
            _from_hub(source.origin, target, source.sha256)
        else:
            download(source.origin, target, source.sha256)
    except OSError as error:
        raise CurateError(
            f"{target} can't be written ({error.strerror}). Fix that and run this again."
        ) from error
    return True


def _from_hub(origin: HubFile, target: Path, sha256: str) -> None:
    from curate.base.download import keep_if_right
    from curate.base.hub import hub_file

    address = f"hf://datasets/{origin.dataset}@{origin.revision}/{origin.file}"
    # Beside the target and not in the cache, so that the corpus is on disk once.
    scratch = target.with_name(f".{target.name}.hub")
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        fetched = hub_file(
            address, origin.dataset, origin.file, origin.revision, "dataset", local_dir=scratch
        )
        keep_if_right(fetched, target, sha256, address)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
