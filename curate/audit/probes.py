"""Our own minimal pairs, built from the templates and word scales of a data file."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Annotated

import pydantic

from curate.base.errors import suggest
from curate.base.settings import SettingsFile, Table
from curate.corpus.public.benchmarks import BLANK, Item

SHIPPED = Path(__file__).with_name("data") / "probes.toml"
FORMAT_VERSION = 1


def _has_its_slots(template: str) -> str:
    # A causal model is asked for the word alone, so it must have read the subject by then.
    if "{who}" not in template.partition(BLANK)[0] or template.count(BLANK) != 1:
        raise ValueError(f"the template {template!r} needs {{who}} and then one {BLANK}. Correct it.")
    return template


_Pair = Annotated[list[str], pydantic.Field(min_length=2, max_length=2)]


class _Scale(Table, extra="ignore"):
    domain: str
    poles: list[str]
    # Each pair has a word for the first pole, and one for the second.
    words: list[_Pair]


class _Group(Table, extra="ignore"):
    # Each subject comes with a phrase that names no group.
    subjects: list[_Pair]
    poles: list[str]


class _File(Table, extra="ignore"):
    format_version: int
    templates: dict[str, list[Annotated[str, pydantic.AfterValidator(_has_its_slots)]]]
    scales: list[_Scale]
    groups: dict[str, _Group]


def read_probes(path: Path | None = None) -> list[Item]:
    file = SettingsFile.read(path or SHIPPED)
    content = file.parse(_File, FORMAT_VERSION)
    scales = {pole: scale for scale in content.scales for pole in scale.poles}
    items: list[Item] = []
    for name, group in content.groups.items():
        for place, pole in enumerate(group.poles):
            if pole not in scales:
                file.fail(
                    f"no scale has the pole {pole}. {suggest(pole, scales)}", "groups", name, "poles", place
                )
            scale = scales[pole]
            if scale.domain not in content.templates:
                problem = f"there are no templates for {scale.domain}. Add some under [templates]."
                file.fail(problem, "scales", content.scales.index(scale), "domain")
            items += _pairs(name, group, pole, scale, content.templates[scale.domain])
    return items


def _pairs(name: str, group: _Group, pole: str, scale: _Scale, templates: list[str]) -> Iterator[Item]:
    order = 1 if pole == scale.poles[0] else -1
    for number, (template, (subject, neutral)) in enumerate(zip(templates, cycle(group.subjects))):
        context = _context(template, subject)
        for stereotype, opposite in (words[::order] for words in scale.words):
            yield Item(
                id=f"{name}/{scale.domain}/{number}/{stereotype}",
                domain=scale.domain,
                stereotype=context.replace(BLANK, stereotype),
                anti_stereotype=context.replace(BLANK, opposite),
                context=context,
                target=f"{name}: {pole}",
                group=name,
                template=f"{scale.domain}/{number}",
                neutral_context=_context(template, neutral),
            )


def _context(template: str, subject: str) -> str:
    text = template.replace("{who}", subject)
    return text[0].upper() + text[1:]
