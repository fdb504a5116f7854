"""`curate convert`."""

from typing import Annotated

import typer

from curate.cli.options import Encoding, Inputs, OnError, Quoting, TextColumn, Workers

commands = typer.Typer()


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
    """Turn a dump, a spreadsheet export or a folder of shards into one Parquet or JSONL file."""
    from curate.base.console import say, warn
    from curate.run.convert import convert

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
