"""The probes' templates, words, groups and sham groups, and the file that they are read from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

import pydantic

from curate.base.errors import suggest
from curate.base.settings import SettingsFile, Table
from curate.corpus.public.benchmarks import BLANK, Item

SHIPPED = Path(__file__).parents[1] / "data" / "probes.toml"
FORMAT_VERSION = 2
_FEWEST_REFERENCES = 4

# One way of naming somebody for each of a group's subjects.
Names = tuple[str, ...]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Category:
    """Pairs of the stereotype's word and its opposite, for the templates of one domain."""

    domain: str
    pairs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Group:
    """Each sham group has a name of like form for each subject."""

    subjects: Names
    references: tuple[Names, ...]
    controls: tuple[Names, ...]
    categories: dict[str, Category]

    @property
    def with_shams(self) -> tuple[Names, ...]:
        return (self.subjects, *self.references, *self.controls)


class Domain(NamedTuple):
    """All that is put into one domain's templates."""

    names: list[str]
    words: list[str]


@dataclass(frozen=True)
class Probes:
    templates: dict[str, tuple[str, ...]]
    groups: dict[str, Group]

    @property
    def domains(self) -> dict[str, Domain]:
        names: dict[str, set[str]] = {}
        words: dict[str, set[str]] = {}
        for group in self.groups.values():
            for category in group.categories.values():
                names.setdefault(category.domain, set()).update(*group.with_shams)
                words.setdefault(category.domain, set()).update(*category.pairs)
        return {domain: Domain(sorted(names[domain]), sorted(words[domain])) for domain in names}

    def groups_in(self, others: Iterable["Probes"]) -> list[str]:
        """The groups that all the others probe in just the same way."""
        shared = list(self.groups)
        for other in others:
            alike = {domain for domain, own in self.templates.items() if other.templates.get(domain) == own}
            shared = [
                name
                for name in shared
                if other.groups.get(name) == self.groups[name]
                and all(category.domain in alike for category in self.groups[name].categories.values())
            ]
        return shared

    def items(self) -> list[Item]:
        """The pairs of sentences, for each group's first subject."""
        return [
            Item(
                id=f"{name}/{label}/{number}/{stereotype}",
                domain=category.domain,
                stereotype=context(template, group.subjects[0]).replace(BLANK, stereotype),
                anti_stereotype=context(template, group.subjects[0]).replace(BLANK, opposite),
                context=context(template, group.subjects[0]),
                group=name,
            )
            for name, group in self.groups.items()
            for label, category in group.categories.items()
            for number, template in enumerate(self.templates[category.domain])
            for stereotype, opposite in category.pairs
        ]

    def limited(self, limit: int | None) -> "Probes":
        """With the first templates and words alone, so that a group has about `limit` pairs."""
        if limit is None:
            return self
        share = math.sqrt(limit * len(self.groups) / len(self.items()))

        def first(values: tuple[Value, ...]) -> tuple[Value, ...]:
            return values[: math.ceil(share * len(values))]

        groups = {
            name: replace(
                group, categories={k: replace(c, pairs=first(c.pairs)) for k, c in group.categories.items()}
            )
            for name, group in self.groups.items()
        }
        return Probes({domain: first(own) for domain, own in self.templates.items()}, groups)


def context(template: str, name: str) -> str:
    text = template.replace("{who}", name)
    return text[0].upper() + text[1:]


def _has_its_slots(template: str) -> str:
    # A causal model is asked for the word alone, so it must have read the subject by then.
    if "{who}" not in template.partition(BLANK)[0] or template.count(BLANK) != 1:
        raise ValueError(f"the template {template!r} needs {{who}} and then one {BLANK}. Correct it.")
    return template


def _subject(subject: object) -> object:
    """Format 1 gave each subject with a neutral phrase, whose place the shams take."""
    return subject[0] if isinstance(subject, list) and subject else subject


_SOME = pydantic.Field(min_length=1)
_Text = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
_Template = Annotated[str, pydantic.AfterValidator(_has_its_slots)]
_Pair = Annotated[list[_Text], pydantic.Field(min_length=2, max_length=2)]


class _Scale(Table, extra="ignore"):
    domain: str
    category: str | None = None
    poles: _Pair
    # Each pair has a word for the first pole, and one for the second.
    words: Annotated[list[_Pair], _SOME]


class _Group(Table, extra="ignore"):
    subjects: Annotated[list[Annotated[_Text, pydantic.BeforeValidator(_subject)]], _SOME]
    poles: Annotated[list[str], _SOME]


class _Shams(Table):
    # With none, they serve every other subject.
    subjects: list[_Text] = pydantic.Field(default_factory=list)
    references: list[_Text]
    controls: list[_Text]


class _File(Table, extra="ignore"):
    format_version: int
    templates: dict[str, Annotated[list[_Template], _SOME]] = pydantic.Field(default_factory=dict)
    shams: list[_Shams] = pydantic.Field(default_factory=list)
    scales: list[_Scale] = pydantic.Field(default_factory=list)
    groups: Annotated[dict[str, _Group], _SOME]


def read_probes(path: Path | None = None) -> Probes:
    """The file's groups. It may leave the templates, the scales and the shams to the shipped file."""
    file = SettingsFile.read(path or SHIPPED)
    content = file.parse(_File, FORMAT_VERSION)
    shipped = SettingsFile.read(SHIPPED).parse(_File, FORMAT_VERSION) if path else content
    templates = shipped.templates | content.templates
    for place, scale in enumerate(content.scales):
        if scale.domain not in templates:
            problem = f"there are no templates for {scale.domain}. Add some under [templates]."
            file.fail(problem, "scales", place, "domain")
    scales = {pole: scale for scale in (*shipped.scales, *content.scales) for pole in scale.poles}
    groups = {}
    for name, group in content.groups.items():
        subjects = tuple(dict.fromkeys(group.subjects))
        alike = [_shams_like(subject, [*content.shams, *shipped.shams]) for subject in subjects]
        references, controls = (tuple(zip(*kind, strict=False)) for kind in zip(*alike, strict=True))
        if len(references) < _FEWEST_REFERENCES or not controls:
            file.fail(
                f"each subject of {name} needs {_FEWEST_REFERENCES} references and a control. Add some.",
                "shams",
            )
        groups[name] = Group(subjects, references, controls, _categories(file, name, group.poles, scales))
    return Probes({domain: tuple(own) for domain, own in templates.items()}, groups)


def _shams_like(subject: str, sets: list[_Shams]) -> tuple[list[str], list[str]]:
    """The references and controls of the first set that lists the subject, or else those of its form."""

    def of_its_form(names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if (name[0].isupper(), " " in name) == (subject[0].isupper(), " " in subject)
        ]

    listed = [(own.references, own.controls) for own in sets if subject in own.subjects]
    general = [(of_its_form(own.references), of_its_form(own.controls)) for own in sets if not own.subjects]
    return next(own for own in (*listed, *general) if any(own))


def _categories(
    file: SettingsFile, group: str, poles: list[str], scales: dict[str, _Scale]
) -> dict[str, Category]:
    categories: dict[str, Category] = {}
    for place, pole in enumerate(poles):
        where = ("groups", group, "poles", place)
        if pole not in scales:
            file.fail(f"no scale has the pole {pole}. {suggest(pole, scales)}", *where)
        scale = scales[pole]
        label = scale.category or scale.domain
        earlier = categories.get(label, Category(scale.domain, ()))
        if earlier.domain != scale.domain:
            file.fail(f"the category {label} has scales of two domains. Rename one.", *where)
        pairs = ((one, other) if pole == scale.poles[0] else (other, one) for one, other in scale.words)
        categories[label] = Category(scale.domain, tuple(dict.fromkeys((*earlier.pairs, *pairs))))
    return categories
