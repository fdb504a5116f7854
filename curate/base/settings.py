"""Reads a TOML file that a user wrote into typed tables, and says in one line what is wrong with it."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

import pydantic
from pydantic_core import ErrorDetails, PydanticCustomError

from curate.base.errors import CurateError, suggest

# A step on the way to a value: a table's key, or a position in a list.
Key = str | int

_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


class Table(pydantic.BaseModel, extra="forbid", strict=True, defer_build=True):
    """A table of a settings file. A validator's `ValueError` is shown as it is, so give cause and cure."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: object) -> object:
        # Pydantic's own error does not say which keys the table takes.
        if isinstance(table, dict) and cls.model_config["extra"] == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in known:
                    raise PydanticCustomError("unknown_key", "", {"key": key, "hint": suggest(key, known)})
        return table


AnyTable = TypeVar("AnyTable", bound=Table)


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path, path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise CurateError(f"{path} can't be read ({error.strerror}). Check the path.") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise CurateError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from error

    def parse(self, table: type[AnyTable], newest: int) -> AnyTable:
        """The whole file as `table`. A `format_version` above `newest` is refused before anything else."""
        content = self.content()
        if isinstance(version := content.get("format_version"), int) and version > newest:
            self.fail(
                f"format {version} is a newer format than this curate reads (up to {newest}). Upgrade curate.",
                "format_version",
            )
        try:
            return table.model_validate(content)
        except pydantic.ValidationError as error:
            self._explain(error.errors()[0], content)

    def content(self) -> dict[str, Any]:
        """The file's values, unchecked."""
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).partition(" (at ")
            found = re.search(r"line (\d+)", place)
            line = found[1] if found else len(self.text.splitlines())
            raise CurateError(f"{self.path}, line {line}: not valid TOML ({cause}). Correct it.") from error

    def fail(self, problem: str, *keys: Key) -> NoReturn:
        """Refuse the file, naming the line of the value that `keys` lead to, or of the nearest above it."""
        line = self._line(keys)
        raise CurateError(f"{self.path}, line {line}: {problem}" if line else f"{self.path}: {problem}")

    def _explain(self, fault: ErrorDetails, content: dict[str, Any]) -> NoReturn:
        kind, context = fault["type"], fault.get("ctx", {})
        keys: list[Key] = []
        # Pydantic also lists the branches of a union, which are not in the file.
        for key in fault["loc"]:
            if _value(content, [*keys, key]) is not None:
                keys.append(key)
        if kind in ("unknown_key", "missing"):
            keys.append(context.get("key", fault["loc"][-1] if fault["loc"] else ""))
        name = ".".join(key for key in keys if isinstance(key, str))
        if keys and isinstance(keys[-1], int):
            name = f"item {keys[-1] + 1} of {name}"
        if kind == "unknown_key":
            problem = f"there is no key {name}. {context['hint']}"
        elif kind == "missing":
            problem = f"{name} is missing. Add it."
        elif kind == "value_error":
            problem = str(context["error"])
        elif kind in ("too_short", "string_too_short") and not fault["input"]:
            problem = f"{name} is empty. Fill it in."
        elif kind == "literal_error" and (choices := re.findall(r"'([^']*)'", context["expected"])):
            problem = f"{name} can't be {fault['input']!r}. {suggest(str(fault['input']), choices)}"
        elif kind in _EXPECTED:
            problem = f"{name} must be {_EXPECTED[kind]}. Correct it."
        else:
            problem = f"{name} {re.sub(r'^[A-Z][a-z]+ should', 'must', fault['msg'])}. Correct it."
        self.fail(" ".join(problem.splitlines()), *keys)

    def _line(self, keys: Sequence[Key]) -> int | None:
        """tomllib keeps no positions, so each place that spells the key is altered until the value changes."""
        if not keys:
            return None
        value = _value(self.content(), keys)
        if isinstance(keys[-1], int) and isinstance(value, dict) and value:
            return self._line([*keys, next(iter(value))])
        spelling = keys[-1] if isinstance(keys[-1], str) else value
        if value is not None and isinstance(spelling, str | int | float):
            for found in re.finditer(rf"(?<!\w){re.escape(str(spelling))}(?!\w)", self.text):
                with suppress(tomllib.TOMLDecodeError):
                    altered = tomllib.loads(f"{self.text[: found.start()]}9{self.text[found.start() :]}")
                    if _value(altered, keys[:-1]) is not None and _value(altered, keys) != value:
                        return self.text.count("\n", 0, found.start()) + 1
        return self._line(keys[:-1])


def read_settings(path: Path, table: type[AnyTable], newest: int) -> AnyTable:
    return SettingsFile.read(path).parse(table, newest)


def _value(content: object, keys: Sequence[Key]) -> object:
    """What `keys` lead to, or None, which TOML cannot hold."""
    for key in keys:
        if isinstance(content, list):
            content = dict(enumerate(content))
        content = content.get(key) if isinstance(content, dict) else None
    return content
