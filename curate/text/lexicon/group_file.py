"""Reads one group's TOML file, and names the line of whatever is wrong with it."""

import re
import tomllib
from pathlib import Path
from typing import Any, NoReturn

from curate.base.errors import CurateError, suggest
from curate.text.lexicon.terms import NOUN_FORMS, PRONOUN_FORMS, Attribute, Group, Term
from curate.text.lexicon.word_classes import Language

FORMAT_VERSION = 1
SIDES = ("stereotypical", "anti_stereotypical")
# Other senses that have rules of their own. The language's topics are senses too.
SENSES = ("colour", "modifier", "name", "thing", "verb", "word")

_FIELDS = {
    "format_version": int,
    "name": str,
    "axis": str,
    "counterpart": str,
    "label": str,
    "aliases": list,
    "names_refer": bool,
    "exclusive": list,
    "not_in": list,
    "terms": dict,
    "stereotypical": dict,
    "anti_stereotypical": dict,
}
_TERM_FIELDS = {
    "concept": str,
    "noun": str,
    "adjective": str,
    "pronoun": str,
    "neutral": str,
    "also": list,
    "unmarked": bool,
}
_TYPE_NAMES = {int: "a number", str: "text in quotes", list: "a list", bool: "true or false", dict: "a table"}
_WORD = re.compile(r"[^\W_]")


class LexiconFile:
    def __init__(self, path: Path, text: str, language: Language) -> None:
        self.path, self.text, self._language = path, text, language
        self.attributes: list[Attribute] = []
        self.group = self._group(self._parsed())

    @classmethod
    def read(cls, path: Path, language: Language) -> "LexiconFile":
        try:
            return cls(path, path.read_text(encoding="utf-8-sig"), language)
        except OSError as error:
            raise CurateError(f"{path} can't be read ({error.strerror}). Check the path.") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise CurateError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from error

    def fail(self, problem: str, *landmarks: str) -> NoReturn:
        """tomllib keeps no positions, so the line is found by seeking each landmark after the one before."""
        code = re.sub(r"(?m)^\s*#.*", lambda comment: re.sub(r".", " ", comment[0]), self.text)
        position = 0
        for landmark in landmarks:
            found = re.compile(rf"(?<!\w){re.escape(landmark)}(?!\w)").search(code, position)
            position = found.start() if found else position
        line = self.text.count("\n", 0, position) + 1
        raise CurateError(f"{self.path}, line {line}: {problem}")

    def _parsed(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).partition(" (at ")
            found = re.search(r"line (\d+)", place)
            line = found[1] if found else len(self.text.splitlines())
            raise CurateError(f"{self.path}, line {line}: not valid TOML ({cause}). Correct it.") from error

    def _group(self, table: dict[str, Any]) -> Group:
        version = table.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            self.fail(f"this curate reads formats up to {FORMAT_VERSION}. Upgrade it.", "format_version")
        self._check_fields(table, _FIELDS)
        for required in ("format_version", "name", "axis", "terms"):
            if not table.get(required):
                self.fail(f"{required} is missing or empty. Add it, as in the shipped lexicons.", required)
        name = table["name"].lower()
        if not re.fullmatch(r"\w[\w-]*", name):
            self.fail("name goes into file names, so use only letters, digits, - and _.", "name")
        terms = [term for kind, listed in table["terms"].items() for term in self._terms(name, kind, listed)]
        if all(term.unmarked for term in terms):
            self.fail("no term is listed, so the group could never be found. Add one.", "terms")
        stereotypical, anti_stereotypical = (self._side(side, table.get(side, {})) for side in SIDES)
        return Group(
            name=name,
            axis=table["axis"].lower(),
            counterpart=table.get("counterpart", "").lower() or None,
            label=table.get("label", name),
            aliases=self._words(table.get("aliases", []), "aliases"),
            terms=tuple(terms),
            stereotypical=stereotypical,
            anti_stereotypical=anti_stereotypical,
            sources={side: table.get(side, {}).get("source", "") for side in SIDES},
            not_in=self._words(table.get("not_in", []), "not_in"),
            exclusive=self._words(table.get("exclusive", []), "exclusive"),
            names_refer=table.get("names_refer", False),
        )

    def _check_fields(self, table: dict[str, Any], fields: dict[str, type], *where: str) -> None:
        for key, value in table.items():
            if key not in fields:
                self.fail(f"{key} is not a field here. {suggest(key, fields)}", *where, key)
            if not isinstance(value, fields[key]):
                self.fail(f"{key} must be {_TYPE_NAMES[fields[key]]}.", *where, key)

    def _words(self, listed: object, *where: str) -> tuple[str, ...]:
        if not isinstance(listed, list):
            self.fail(f'{where[-1]} must be a list, such as ["one", "two"].', *where)
        for word in listed:
            if not isinstance(word, str) or not _WORD.search(word):
                self.fail(f"{word!r} is not a word in quotes. Correct or remove it.", *where, str(word))
        return tuple(word.strip() for word in listed)

    def _terms(self, group: str, kind: str, listed: object) -> list[Term]:
        if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
            self.fail(f'{kind} must be a list of terms, such as [{{ noun = "Sikh/Sikhs" }}].', "terms", kind)
        return [self._term(group, kind, entry) for entry in listed]

    def _term(self, group: str, kind: str, entry: dict[str, Any]) -> Term:
        first = next(iter(entry), "")
        where = ("terms", kind, f'{first} = "{entry.get(first)}"')
        self._check_fields(entry, _TERM_FIELDS, *where)
        forms = {
            **self._forms(entry, "noun", NOUN_FORMS, where),
            **self._forms(entry, "adjective", ("adjective",), where),
            **self._forms(entry, "pronoun", PRONOUN_FORMS, where),
        }
        if not forms:
            self.fail("this term has no word. Give it a noun, an adjective or a pronoun.", *where)
        senses = (*SENSES, *self._language.topics)
        for sense in self._words(entry.get("also", []), *where, "also"):
            if sense not in senses:
                self.fail(f"{sense} is not a sense that also takes. {suggest(sense, senses)}", *where, sense)
        neutral = self._forms(entry, "neutral", PRONOUN_FORMS if "pronoun" in entry else NOUN_FORMS, where)
        concept = entry.get("concept", next(iter(forms.values())))
        also = frozenset(entry.get("also", ()))
        return Term(group, kind, concept, forms, neutral, also, entry.get("unmarked", False))

    def _forms(
        self, entry: dict[str, Any], key: str, names: tuple[str, ...], where: tuple[str, ...]
    ) -> dict[str, str]:
        if key not in entry:
            return {}
        words = self._words(entry[key].split("/"), *where, key)
        if len(words) > len(names) or (names == PRONOUN_FORMS and len(words) < len(names)):
            self.fail(f"{key} has {len(words)} forms. Write it as {'/'.join(names)}.", *where, key)
        return dict(zip(names, words, strict=False))

    def _side(self, side: str, table: dict[str, Any]) -> dict[str, tuple[str, ...]]:
        if not isinstance(table.get("source", ""), str):
            self.fail("source must be text in quotes.", side, "source")
        names = {}
        for category in [key for key in table if key != "source"]:
            listed = self._words(table[category], side, category)
            spellings = [self._words(entry.lower().split("/"), side, category) for entry in listed]
            self.attributes += (Attribute(words[0], category, words) for words in spellings)
            names[category] = tuple(words[0] for words in spellings)
        return names
