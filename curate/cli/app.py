"""The `curate` command line. Command modules import what they need inside their functions, so help is quick."""

import sys
from typing import Annotated, NoReturn

import typer

from curate.base.errors import CurateError
from curate.cli.command import use_own_classes
from curate.cli.commands import (
    audits,
    corpora,
    detectors,
    forecasts,
    inspection,
    methods,
    repairs,
    reports,
    runs,
    steering,
)
from curate.cli.menu import Menu
from curate.cli.stdout import checked_stdout

app = typer.Typer(
    cls=Menu,
    help="Curate language-model training data for one social group, and see what moved for all of them.",
    epilog="Start with `curate dg --group muslim YOUR_CORPUS`. `curate COMMAND --help` says more.",
    context_settings={"max_content_width": 110},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for family in (
    methods,
    inspection,
    reports,
    runs,
    corpora,
    detectors,
    forecasts,
    audits,
    steering,
    repairs,
):
    app.add_typer(family.commands)
use_own_classes(app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"curate {version('curate-lm')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def run() -> None:
    try:
        with checked_stdout():
            app(prog_name="curate")
    except BrokenPipeError:
        sys.exit(1)  # the reader, such as `head`, has had enough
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
