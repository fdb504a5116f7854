"""`curate detector train` and `curate detector eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from curate.cli import options

commands = typer.Typer()
detector_commands = typer.Typer(help="Train or evaluate the detector that dg uses.", no_args_is_help=True)
commands.add_typer(detector_commands, name="detector")

_ROWS = (
    "JSONL files with text, group and label (stereotype, abuse, association, counter, neutral or no_mention)."
)


@detector_commands.command("train")
def train(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help=_ROWS)] = None,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for the detector.")] = Path(
        "detector"
    ),
    marks: Annotated[
        list[Path] | None, typer.Option(help="Marks saved from a dg run's report; may be repeated.")
    ] = None,
    start: Annotated[str, typer.Option(help="Start training from this detector.")] = "default",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over your rows.")] = 3,
    seed: Annotated[int, typer.Option(min=0, help="The seed of every random choice.")] = 0,
    lexicons: options.Lexicons = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a detector in the folder.")] = False,
) -> None:
    """Train the detector further on your labelled rows or marks."""
    from curate.api.detectors import train_detector
    from curate.base.console import say

    train_detector(
        files or (),
        marks=marks or (),
        output=output,
        start=start,
        epochs=epochs,
        seed=seed,
        lexicons=lexicons or (),
        overwrite=overwrite,
    )
    say(f"Wrote {output}. Give it to `curate dg` or `curate detector eval` as --detector {output}.")


@detector_commands.command("eval")
def evaluate(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help=f"{_ROWS}  [default: the Wikipedia test split]"),
    ] = None,
    detector: options.Detector = "default",
    llm_url: options.LlmUrl = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Count this score or more as a drop.  [default: the detector's own]"),
    ] = None,
    marks: Annotated[
        list[Path] | None,
        typer.Option(help="Give a run's precision from the marks saved from its report; may be repeated."),
    ] = None,
    associations: Annotated[
        bool, typer.Option("--associations", help="Count associations as drops too.")
    ] = False,
    device: Annotated[str, typer.Option(help="Where the detector runs: cpu or cuda.")] = "cpu",
    lexicons: options.Lexicons = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Measure a detector against labelled sentences.

    It prints precision, recall, F1 and the false-positive rate for each group, with intervals.
    """
    from curate.api.detectors import evaluate_detector
    from curate.base.console import results
    from curate.detect.labels.evaluation_tables import print_evaluation, print_marked_precision

    result = evaluate_detector(
        files or (),
        detector=detector,
        marks=marks or (),
        threshold=threshold,
        associations=associations,
        device=device,
        llm_url=llm_url,
        lexicons=lexicons or (),
    )
    if as_json:
        print(json.dumps(result, indent=1))
    else:
        (print_marked_precision if marks else print_evaluation)(result, results)
