"""No option is ignored for being given twice. Left alone, Typer keeps the last value and says nothing."""

from copy import copy
from typing import Any

import typer
from typer.core import TyperCommand

from curate.base.errors import CurateError


def refuse_repeats(app: typer.Typer) -> None:
    """In every command of `app`, at any depth."""
    for command in app.registered_commands:
        command.cls = SingleValues
    for group in app.registered_groups:
        if group.typer_instance:
            refuse_repeats(group.typer_instance)


class SingleValues(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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


def _conflict(option: Any, values: list[Any]) -> str:
    name = max(option.opts, key=len)
    if option.is_flag:
        return f"{name} and {option.secondary_opts[0]} contradict each other. Give one."
    return f"{name} takes one value, and was given {' and '.join(map(repr, values))}. Give it once."
