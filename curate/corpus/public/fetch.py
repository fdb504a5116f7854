"""Public corpora by name, as `corpora/sources.toml` pins them."""

import shutil
from pathlib import Path
from typing import Annotated, Self

import pydantic

from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.base.paths import shipped
from curate.base.settings import Table, read_settings

_FORMAT_VERSION = 1


class HubFile(Table, extra="ignore"):
    dataset: str
    revision: str
    file: str


class PublicSource(Table, extra="ignore"):
    description: str = ""
    licence: str
    hub: HubFile | None = None
    url: str = ""
    sha256: Annotated[str, pydantic.AfterValidator(str.lower)]
    # A list from elsewhere must not choose the folder.
    save_as: Annotated[str, pydantic.AfterValidator(lambda path: Path(path).name)]

    @pydantic.model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if not (self.hub or self.url):
            raise ValueError("this source has no address. Give it a url or a hub.")
        return self


class _Listing(Table, extra="ignore"):
    format_version: int
    sources: dict[str, PublicSource]


def public_sources(listing: Path | None = None) -> dict[str, PublicSource]:
    """The shipped list, or the user's own in the same format."""
    return read_settings(listing or shipped("corpora") / "sources.toml", _Listing, _FORMAT_VERSION).sources


def fetch_source(source: PublicSource, target: Path, *, overwrite: bool = False) -> bool:
    """Download it as `target`, unless it is there already. Returns whether it downloaded."""
    from curate.base.fetching.download import download

    try:
        if target.exists():
            if file_sha256(target) == source.sha256:
                return False
            if not overwrite:
                raise CurateError(
                    f"{target} holds something else. Name another file with -o, or add --overwrite."
                )
        if source.hub:
            _from_hub(source.hub, target, source.sha256)
        else:
            download(source.url, target, source.sha256)
    except OSError as error:
        raise CurateError(
            f"{target} can't be written ({error.strerror}). Fix that and run this again."
        ) from error
    return True


def _from_hub(origin: HubFile, target: Path, sha256: str) -> None:
    from curate.base.fetching.download import keep_if_right
    from curate.base.fetching.hub import hub_file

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
