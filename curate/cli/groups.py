"""`curate groups`."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def groups(
    group: Annotated[
        str | None, typer.Argument(help="Show this group's terms, attributes and sources.")
    ] = None,
    lexicon: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of your own lexicon files. Repeatable.")
    ] = None,
) -> None:
    """List the groups that curate knows."""
    from curate.base.console import printable
    from curate.text.lexicon import load_lexicon
    from curate.text.listing import group_details, group_table

    loaded = load_lexicon(lexicon or ())
    print(printable(group_details(loaded.group(group)) if group else group_table(loaded)))
