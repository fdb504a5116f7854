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
from curate.text.lexicon.group_file import GroupFile, SlurFile, TermFile
from curate.text.lexicon.terms import Attribute, Group, Term
from curate.text.lexicon.word_classes import Language, earlier_english, english

__all__ = ["Attribute", "Group", "Lexicon", "Term", "load_lexicon"]


@dataclass(frozen=True, eq=False)
class Lexicon:
    # By axis, then by name.
    groups: dict[str, Group]
    # The group that each alias, in lower case, names.
    aliases: dict[str, str]
    attributes: tuple[Attribute, ...]
    language: Language
    # The groups' files, in the order in which their attributes were pooled.
    texts: tuple[str, ...]
    slur_texts: tuple[str, ...]
    fingerprint: str

    def group(self, name: str) -> Group:
        """The group with that name or alias, in any case."""
        names = {alias: self.groups[name] for alias, name in self.aliases.items()} | self.groups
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
    own = [file for folder in folders for file in _read_folder(Path(folder), english())]
    return _merged(english(), _beside(own), own)


def earlier_lexicon(
    kept_in: Path,
    language_text: str,
    group_texts: Iterable[str],
    folders: Sequence[Path] = (),
    slur_texts: Iterable[str] = (),
) -> Lexicon:
    """The lexicon that those texts make, and the user's `folders` over them. No shipped group joins it."""
    language = earlier_english(language_text)
    groups = [GroupFile(kept_in, text) for text in group_texts]
    slurs = [SlurFile(kept_in, text) for text in slur_texts]
    own = [file for folder in folders for file in _read_folder(folder, language)]
    return _merged(language, [*groups, *slurs], own)


@cache
def _shipped_lexicon() -> Lexicon:
    return _merged(english(), _shipped_files(), [])


@cache
def _shipped_files() -> list[TermFile]:
    groups, slurs = _paths(shipped("lexicons"))
    return [
        *(GroupFile(path, path.read_text(encoding="utf-8")) for path in groups),
        *(SlurFile(path, path.read_text(encoding="utf-8")) for path in slurs),
    ]


def _paths(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of groups, and those of their slurs."""
    groups = [folder] if folder.is_file() else sorted(folder.glob("[!.]*.toml"))
    return groups, sorted(folder.glob("slurs/[!.]*.toml"))


def _read_folder(folder: Path, language: Language) -> list[TermFile]:
    # Imported here, since pydantic would add a tenth of a second to every run.
    from curate.text.lexicon.file_format import checked_group_text, checked_slur_text

    group_paths, slur_paths = _paths(folder)
    if not group_paths and not slur_paths:
        cause = "holds no .toml file" if folder.is_dir() else "does not exist"
        raise CurateError(f"{folder} {cause}. Give --lexicon a folder with one TOML file for each group.")
    files = [
        *(GroupFile(path, checked_group_text(path, language)) for path in group_paths),
        *(SlurFile(path, checked_slur_text(path, language)) for path in slur_paths),
    ]
    first: dict[tuple[type, str], Path] = {}
    for file in files:
        if (other := first.setdefault((type(file), file.name), file.path)) != file.path:
            file.fail(f"{other} already describes {file.name}. Rename one of the groups.", "name")
    return files


def _beside(own: Sequence[TermFile]) -> list[TermFile]:
    """The shipped files, less those that would change what a user's own mean."""
    groups = [file for file in own if isinstance(file, GroupFile)]
    counterparts = {file.table.get("counterpart") for file in (*_shipped_files(), *groups)}
    # An alias takes a shipped group's place as a name does, unless another group needs that one.
    taken = {alias.lower() for file in groups for alias in file.group.aliases} - counterparts
    taken -= {file.name for file in own}
    # Format 1 is from before slur files, so such a file lists all of its group's words.
    whole = {file.name for file in groups if file.table["format_version"] == 1}
    return [
        file
        for file in _shipped_files()
        if file.name not in taken and not (isinstance(file, SlurFile) and file.name in whole)
    ]


def _merged(language: Language, base: Sequence[TermFile], own: Sequence[TermFile]) -> Lexicon:
    """Of two files of one kind for one group, the later counts."""
    by_name = {file.name: file for file in (*base, *own) if isinstance(file, GroupFile)}
    slurs = {file.name: file for file in (*base, *own) if isinstance(file, SlurFile)}
    files = sorted(by_name.values(), key=lambda file: (file.group.axis, file.name))
    attributes, name_of = _pooled(attribute for file in by_name.values() for attribute in file.attributes)
    groups = {file.name: _renamed(file, name_of) for file in files}
    for file in files:
        groups[file.name] = _with_valid_counterpart(file, groups, is_own=file in own)
    for name, listed in slurs.items():
        if name not in groups:
            listed.fail(f"there is no group named {name}. {suggest(name, groups)}", "name")
        not_in = groups[name].not_in + listed.words("not_in")
        groups[name] = replace(groups[name], slurs=listed.slurs, disguises=listed.disguises, not_in=not_in)
    # Later files win, so a user's alias is never taken by a shipped group.
    aliases = {alias.lower(): name for name in by_name for alias in groups[name].aliases}
    texts = tuple(file.text for file in by_name.values())
    slur_texts = tuple(slurs[name].text for name in sorted(slurs))
    # Runs find their lexicon by this hash, so how it is made can't change.
    content = "\0".join([language.source, *(file.text for file in files), *slur_texts]).encode()
    fingerprint = hashlib.sha256(content).hexdigest()[:16]
    return Lexicon(groups, aliases, attributes, language, texts, slur_texts, fingerprint)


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


def _renamed(file: GroupFile, name_of: Mapping[str, str]) -> Group:
    """The file's group, with its attributes under their pooled names."""
    group = file.group
    stereotypical = {name_of[name] for name in _names(group.stereotypical)}
    for category, names in group.anti_stereotypical.items():
        for number, name in enumerate(names):
            if name_of[name] in stereotypical:
                problem = f"{name} is also listed as stereotypical. Keep one."
                file.fail(problem, "anti_stereotypical", category, number)
    sides = [
        {category: tuple(dict.fromkeys(map(name_of.__getitem__, names))) for category, names in side.items()}
        for side in (group.stereotypical, group.anti_stereotypical)
    ]
    return replace(group, stereotypical=sides[0], anti_stereotypical=sides[1])


def _with_valid_counterpart(file: GroupFile, groups: Mapping[str, Group], is_own: bool) -> Group:
    group = groups[file.name]
    peers = [name for name, other in groups.items() if other.axis == group.axis and name != group.name]
    if group.counterpart is None or group.counterpart in peers:
        return group
    if is_own:
        cure = suggest(group.counterpart, peers) if peers else "Add its file, or remove this line."
        file.fail(f"{group.counterpart} is not another group on the {group.axis} axis. {cure}", "counterpart")
    # A user's file has moved a shipped group's counterpart to another axis.
    return replace(group, counterpart=None)


def _names(side: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [name for names in side.values() for name in names]


WITHHELD_SHARE = 0.25


def is_withheld(attribute: str) -> bool:
    """Decided by the name alone, so adding to a lexicon never moves an attribute across."""
    return seeded_fraction(0, "withheld", attribute) < WITHHELD_SHARE
