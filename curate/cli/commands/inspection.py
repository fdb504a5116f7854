"""`curate groups` and `curate explain`."""

import sys
from typing import Annotated

import typer

from curate.cli import options

commands = typer.Typer()


@commands.command()
def groups(
    group: Annotated[
        str | None, typer.Argument(metavar="[GROUP]", help="Show this group's terms, attributes and sources.")
    ] = None,
    lexicon: options.Lexicons = None,
) -> None:
    """List the groups that curate knows."""
    from curate.base.console import printable
    from curate.text.lexicon.groups import load_lexicon
    from curate.text.lexicon.printing import group_details, group_table

    loaded = load_lexicon(lexicon or ())
    print(printable(group_details(loaded.group(group)) if group else group_table(loaded)))


@commands.command()
def explain(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A sentence or more, or - to read a pipe.")],
    group: Annotated[
        str, typer.Option("--group", "-g", metavar="G", help="The group; `curate groups` lists them.")
    ],
    detector: options.Detector = "default",
    llm_url: options.LlmUrl = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="The score from which dg drops.  [default: the detector's own]"),
    ] = None,
    associations: Annotated[
        bool, typer.Option("--associations", help="Have dg drop associations too.")
    ] = False,
    to: Annotated[
        str | None, typer.Option(metavar="G", help="The group that sr swaps to.  [default: the counterpart]")
    ] = None,
    both: Annotated[bool, typer.Option("--both", help="Have sr swap in both directions.")] = False,
    names: options.Names = False,
    lexicon: options.Lexicons = None,
    spacy_model: options.SpacyModel = None,
) -> None:
    """Show what dg, rg and sr would do to one text, and why."""
    from curate.base.console import printable, results
    from curate.base.errors import CurateError
    from curate.methods import explanation as explaining

    try:
        given = sys.stdin.buffer.read() if text == "-" else text.encode("utf-8", "surrogateescape")
        text = given.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CurateError(f"The text is not UTF-8 ({error.reason}). Convert it first.") from error
    explanation = explaining.explain(
        text.rstrip(),
        group,
        lexicons=lexicon or (),
        detector=detector,
        llm_url=llm_url,
        threshold=threshold,
        associations=associations,
        to=to,
        both=both,
        names=names,
        spacy_model=spacy_model,
    )
    for line, style in explaining.as_lines(explanation):
        results.print(printable(line), style=style, soft_wrap=True)
