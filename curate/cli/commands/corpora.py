"""`curate fetch` and `curate convert`."""

from pathlib import Path
from typing import Annotated

import typer

from curate.cli.options import Encoding, Inputs, OnError, Quoting, TextColumn, Workers

commands = typer.Typer()

_MODELS, _ACCURATE = "models", "accurate"


@commands.command()
def fetch(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="A corpus such as wikipedia; or `models` or `accurate` for model files. Leave it out to list them.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file or folder to save in.")
    ] = None,
    sources: Annotated[Path | None, typer.Option(help="A TOML file that lists corpora of your own.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file that differs.")] = False,
) -> None:
    """Download a public corpus, or the models for offline use."""
    from curate.base.console import printable, say
    from curate.base.errors import CurateError, suggest
    from curate.corpus.public.fetch import fetch_source, public_sources

    known = public_sources(sources)
    if name is None:
        for listed, source in known.items():
            typer.echo(printable(f"{listed:<12}{source.description} ({source.licence})"))
        typer.echo(f"{_MODELS:<12}The detector's encoders and spaCy's English model, into the cache (850 MB)")
        typer.echo(
            f"{_ACCURATE:<12}Those, and 1.7 GB more for a detector that you once trained with --accurate"
        )
    elif name.lower() == _MODELS or (name.lower() == _ACCURATE and not {name, _ACCURATE} & known.keys()):
        if output:
            raise CurateError("Models go in the cache, not in -o. Set CURATE_CACHE to move the cache.")
        _fetch_models(accurate=name.lower() == _ACCURATE)
    elif found := known.get(name) or known.get(name.lower()):
        target = output / found.save_as if output and output.is_dir() else output or Path(found.save_as)
        is_new = fetch_source(found, target, overwrite=overwrite)
        say(f"{'Saved' if is_new else 'Already have'} {target}. {found.description} ({found.licence}).")
    else:
        raise CurateError(f"There is no source named {name}. {suggest(name, [*known, _MODELS, _ACCURATE])}")


def _fetch_models(*, accurate: bool) -> None:
    from curate.base.console import say
    from curate.base.paths import cache_dir
    from curate.detect.trained import fetch_detectors
    from curate.text.mentions.parser import Parser

    Parser().prepare()
    fetch_detectors(large=accurate)
    say(
        f"The models are in {cache_dir()}. With that folder, or a copy as CURATE_CACHE, curation needs no network."
    )


@commands.command()
def convert(
    inputs: Inputs,
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .parquet or .jsonl[.gz|.bz2|.xz|.zst] file, or - for a pipe. "
            "For an input with several splits, put {split} in the name.",
        ),
    ] = "wiki.parquet",
    format: Annotated[
        str | None, typer.Option(metavar="F", help="The format, where FILE's name doesn't say.")
    ] = None,
    text_column: TextColumn = None,
    on_error: OnError = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
) -> None:
    """Turn any corpus into one Parquet or JSONL file.

    It reads all that the methods read, such as a Wikipedia dump, a spreadsheet export or a folder of shards.
    """
    from curate.base.console import say, warn
    from curate.run.conversion import convert

    done = convert(
        inputs,
        output,
        format=format,
        text_column=text_column,
        on_error=on_error or "stop",
        encoding=encoding,
        quoting=quoting,
        workers=workers,
        overwrite=overwrite,
    )
    say(
        f"Wrote {done.rows:,} row{'s' * (done.rows != 1)} to {'standard output' if output == '-' else output}."
    )
    if done.rejected:
        warn(f"Set aside {done.rejected:,} that could not be read, in {done.rejected_file}.")
