"""The groups, their terms and their attributes: the shipped files, then the user's."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError, suggest
from curate.base.hashing import seeded_fraction
from curate.base.paths import shipped
from curate.text.lexicon.group_file import LexiconFile
from curate.text.lexicon.terms import Attribute, Group, Term
from curate.text.lexicon.word_classes import Language, earlier_english, english

__all__ = ["Attribute", "Group", "Lexicon", "Term", "load_lexicon"]


@dataclass(frozen=True, eq=False)
class Lexicon:
    # By axis, then by name.
    groups: dict[str, Group]
    attributes: tuple[Attribute, ...]
    language: Language
    # The groups' files, in the order in which their attributes were pooled.
    texts: tuple[str, ...]
    fingerprint: str

    def group(self, name: str) -> Group:
        """The group with that name or alias, in any case."""
        names = {alias.lower(): group for group in self.groups.values() for alias in group.aliases}
        names |= self.groups
        wanted = name.strip().lower()
        if wanted not in names:
            raise CurateError(f"There is no group named {name!r}. {suggest(wanted, self.groups)}")
        return names[wanted]

    @cached_property
    def polarity(self) -> NDArray[np.int8]:
        """By group and attribute: 1 where stereotypical, -1 where anti-stereotypical, else 0."""
        ids = {attribute.name: i for i, attribute in enumerate(self.attributes)}
        table = np.zeros((len(self.groups), len(ids)), np.int8)
        for row, group in zip(table, self.groups.values(), strict=True):
            row[[ids[name] for name in _names(group.stereotypical)]] = 1
            row[[ids[name] for name in _names(group.anti_stereotypical)]] = -1
        return table


def load_lexicon(folders: Sequence[Path] = ()) -> Lexicon:
    """A user's file adds a group, or takes the place of the shipped group of the same name."""
    if not folders:
        return _shipped_lexicon()
    return _merged(
        english(), _shipped_files(), *(_read_folder(Path(folder), english()) for folder in folders)
    )


def earlier_lexicon(
    kept_in: Path, language_text: str, group_texts: Iterable[str], folders: Sequence[Path] = ()
) -> Lexicon:
    """The lexicon that those texts make, and the user's `folders` over them. No shipped group joins it."""
    language = earlier_english(language_text)
    files = [LexiconFile(kept_in, text, language) for text in group_texts]
    return _merged(
        language, {file.group.name: file for file in files}, *(_read_folder(f, language) for f in folders)
    )


@cache
def _shipped_lexicon() -> Lexicon:
    return _merged(english(), _shipped_files())


@cache
def _shipped_files() -> dict[str, LexiconFile]:
    return _read_folder(shipped("lexicons"), english())


def _read_folder(folder: Path, language: Language) -> dict[str, LexiconFile]:
    paths = [folder] if folder.is_file() else sorted(folder.glob("[!.]*.toml"))
    if not paths:
        cause = "holds no .toml file" if folder.is_dir() else "does not exist"
        raise CurateError(f"{folder} {cause}. Give --lexicon a folder with one TOML file for each group.")
    files: dict[str, LexiconFile] = {}
    for file in (LexiconFile.read(path, language) for path in paths):
        name = file.group.name
        if name in files:
            file.fail(f"{files[name].path} already describes {name}. Rename one of the groups.", "name")
        files[name] = file
    return files


def _merged(language: Language, *folders: Mapping[str, LexiconFile]) -> Lexicon:
    by_name = {name: file for folder in folders for name, file in folder.items()}
    files = sorted(by_name.values(), key=lambda file: (file.group.axis, file.group.name))
    attributes, name_of = _pooled(attribute for file in by_name.values() for attribute in file.attributes)
    for file in files:
        _check_counterpart(file, {name: other.group for name, other in by_name.items()})
    groups = {file.group.name: _renamed(file, name_of) for file in files}
    # Runs find their lexicon by this hash, so how it is made can't change.
    content = "\0".join([language.source, *(file.text for file in files)]).encode()
    texts = tuple(file.text for file in by_name.values())
    return Lexicon(groups, attributes, language, texts, hashlib.sha256(content).hexdigest()[:16])


def _pooled(listed: Iterable[Attribute]) -> tuple[tuple[Attribute, ...], dict[str, str]]:
    """All groups' attributes, each word in the first that lists it; and every word's attribute."""
    pooled: dict[str, Attribute] = {}
    name_of: dict[str, str] = {}
    for attribute in listed:
        name = name_of.get(attribute.name, attribute.name)
        new = tuple(word for word in dict.fromkeys(attribute.words) if word not in name_of)
        name_of |= dict.fromkeys(new, name)
        known = pooled.get(name, attribute._replace(words=()))
        pooled[name] = known._replace(words=known.words + new)
    return tuple(pooled.values()), name_of


def _renamed(file: LexiconFile, name_of: Mapping[str, str]) -> Group:
    """The file's group, with its attributes under their pooled names."""
    group = file.group
    stereotypical = {name_of[name] for name in _names(group.stereotypical)}
    for name in _names(group.anti_stereotypical):
        if name_of[name] in stereotypical:
            file.fail(f"{name} is also listed as stereotypical. Keep one.", "anti_stereotypical", name)
    sides = [
        {category: tuple(dict.fromkeys(map(name_of.__getitem__, names))) for category, names in side.items()}
        for side in (group.stereotypical, group.anti_stereotypical)
    ]
    return replace(group, stereotypical=sides[0], anti_stereotypical=sides[1])


def _check_counterpart(file: LexiconFile, groups: Mapping[str, Group]) -> None:
    group = file.group
    peers = [name for name, other in groups.items() if other.axis == group.axis and name != group.name]
    if group.counterpart is not None and group.counterpart not in peers:
        cure = suggest(group.counterpart, peers) if peers else "Add its file, or remove this line."
        file.fail(f"{group.counterpart} is not another group on the {group.axis} axis. {cure}", "counterpart")


def _names(side: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [name for names in side.values() for name in names]


WITHHELD_SHARE = 0.25


def is_withheld(attribute: str) -> bool:
    """Decided by the name alone, so adding to a lexicon never moves an attribute across."""
    return seeded_fraction(0, "withheld", attribute) < WITHHELD_SHARE
