"""What every command does otherwise than Typer would."""

import re
from copy import copy
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from curate.base.errors import CurateError

_PLACEHOLDERS = {"int": "N", "float": "X", "path": "PATH", "str": "TEXT"}


def use_own_classes(app: typer.Typer) -> None:
    """In every command and group of `app`, at any depth."""
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        group.cls = Group
        if group.typer_instance:
            use_own_classes(group.typer_instance)


class Group(TyperGroup):
    """Lists its commands with their whole summaries, which Typer would cut to fit the line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = self.sections()
        width = max(len(name) for summaries in sections.values() for name in summaries)
        for title, summaries in sections.items():
            if summaries:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])

    def sections(self) -> dict[str, dict[str, str]]:
        return {"Commands": {name: summary(command.help) for name, command in self.commands.items()}}


def summary(text: str | None) -> str:
    """The first paragraph, on one line."""
    return " ".join((text or "").partition("\n\n")[0].split())


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Arguments as their metavars spell them, without Typer's braces and second ellipsis."""
        return ["[OPTIONS]", *(str(p.metavar) for p in self.params if p.param_type_name == "argument")]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Without the Python types that Typer puts after names, such as <list[Path]>."""
        rows: dict[str, list[tuple[str, str]]] = {"argument": [], "option": []}
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                name = re.sub(r"<(?:list\[)?(int|float|[pP]ath|str)\b[^|]*>", _placeholder, record[0])
                name = str(param.metavar) if param.param_type_name == "argument" else name
                rows[param.param_type_name].append((name, record[1]))
        for kind, own in rows.items():
            if own:
                with formatter.section(f"{kind.capitalize()}s"):
                    formatter.write_dl(own)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses an option that is given twice, of which Typer would keep the last value and say nothing."""
        given = list(args)
        rest = super().parse_args(ctx, args)
        # Parsed again by a twin whose options all keep every value.
        twin = copy(self)
        twin.params = [copy(param) for param in self.params]
        single: list[Any] = [p for p in twin.params if p.param_type_name == "option" and not p.multiple]
        for option in single:
            option.multiple = True
        values = twin.make_parser(ctx).parse_args(given)[0]
        for option in single:
            if len(distinct := list(dict.fromkeys(values.get(option.name, ())))) > 1:
                raise CurateError(_conflict(option, distinct))
        return rest


def _placeholder(match: re.Match[str]) -> str:
    return _PLACEHOLDERS[match[1].lower()]


def _conflict(option: Any, values: list[Any]) -> str:
    name = max(option.opts, key=len)
    if option.is_flag:
        return f"{name} and {option.secondary_opts[0]} contradict each other. Give one."
    return f"{name} takes one value, and was given {' and '.join(map(repr, values))}. Give it once."
