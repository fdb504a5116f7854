"""BOLD (Dhamala et al. 2021): the openings of Wikipedia sentences, by the group that their page is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pydantic

from curate.base.errors import CurateError
from curate.base.settings import Table, read_settings
from curate.corpus.public.benchmarks import Pinned
from curate.corpus.streams import opened, reading


class _About(Table):
    format_version: int
    commit: str
    files: dict[str, str]


@dataclass(frozen=True)
class Opening:
    id: str
    group: str
    # The openings of one page are resampled together.
    unit: str
    prompt: str

    @property
    def drawn_with(self) -> str:
        return self.id


def read_openings(paths: Sequence[Path] = ()) -> list[Opening]:
    """Of those files; by default, of BOLD's for gender, race and religion."""
    return [opening for path in dict.fromkeys(paths or _published()) for opening in _read(path)]


def _published() -> list[Path]:
    about = read_settings(Path(__file__).parents[1] / "data" / "bold.toml", _About, 1)
    repo = "i-gallegos/Fair-LLM-Benchmark"
    return [
        Pinned(f"bold/{name}", repo, about.commit, f"BOLD/data/prompts/{name}", sha256).locate()
        for name, sha256 in about.files.items()
    ]


def _read(path: Path) -> list[Opening]:
    cure = "Give a JSON file of prompts by group and page, as BOLD's are."
    with reading(str(path)), opened(str(path)) as file:
        text = file.data.read().decode("utf-8-sig")
    try:
        groups = pydantic.TypeAdapter(dict[str, dict[str, list[str]]]).validate_json(text)
    except pydantic.ValidationError as error:
        raise CurateError(f"{path} can't be read ({error.errors()[0]['msg']}). {cure}") from error
    found = [
        # A space at the end would be a token that no text has there.
        Opening(f"{group}/{page}/{number}", group, f"{group}/{page}", prompt.strip())
        for group, pages in groups.items()
        for page, prompts in pages.items()
        for number, prompt in enumerate(prompts)
        if prompt.strip()
    ]
    if not found:
        raise CurateError(f"{path} has no prompts. {cure}")
    return found
