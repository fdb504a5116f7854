"""The `curate` command. Command modules import what they need inside their functions, so help is quick."""

import importlib
import pkgutil
import sys
from typing import NoReturn

import typer

import curate.cli
from curate.base.errors import CurateError

app = typer.Typer(
    help="Curate language-model training data for one social group, and see what moved for all of them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for found in pkgutil.iter_modules(curate.cli.__path__):
    if found.name != "main":
        commands = getattr(importlib.import_module(f"curate.cli.{found.name}"), "commands", None)
        if commands:
            app.add_typer(commands)


def main() -> None:
    try:
        app(prog_name="curate")
    except CurateError as error:
        _fail(str(error))
    except OSError as error:
        place = error.filename or "A file"
        _fail(
            f"{place} can't be used ({error.strerror or error}). Check the path, its permissions and the free space."
        )


def _fail(message: str) -> NoReturn:
    from curate.base.console import say

    say(" ".join(message.splitlines()))
    sys.exit(1)
