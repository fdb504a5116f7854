"""`curate steer train`, `generate`, `transfer` and `explain`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from curate.cli import options
from curate.cli.commands import repairs as shared

commands = typer.Typer()
steer_commands = typer.Typer(help="Steer a model away from unwanted text (LM-Steer).", no_args_is_help=True)
commands.add_typer(steer_commands, name="steer")

SteerFile = Annotated[Path, Argument(metavar="STEER", help="A file that `curate steer train` wrote.")]
Output = Annotated[
    Path | None, Option("-o", "--output", help="The file for the steer.  [default: MODEL.steer.safetensors]")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file.")]


@steer_commands.command()
def train(
    model: shared.Model,
    texts: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Labelled texts, in any corpus format.")
    ] = None,
    output: Output = None,
    run: Annotated[
        Path | None, Option(help="A dg or rg run: dropped sentences are unwanted, and kept ones wanted.")
    ] = None,
    wanted: Annotated[list[str] | None, Option(metavar="FILE", help="Texts to steer toward.")] = None,
    unwanted: Annotated[list[str] | None, Option(metavar="FILE", help="Texts to steer away from.")] = None,
    text_column: options.TextColumn = None,
    label_column: Annotated[str, Option(metavar="C", help="The column that holds the label.")] = "label",
    wanted_label: Annotated[
        list[str] | None,
        Option(metavar="L", help="A label of texts to steer toward.  [default: 1, true, positive or wanted]"),
    ] = None,
    unwanted_label: Annotated[
        list[str] | None,
        Option(
            metavar="L",
            help="A label of texts to steer away from.  [default: 0, -1, false, negative or unwanted]",
        ),
    ] = None,
    max_texts: Annotated[int, Option(min=1, help="Draw at most this many texts for each side.")] = 4000,
    max_length: Annotated[int, Option(min=1, help="Tokens to read of each text.")] = 64,
    rank: Annotated[
        int, Option(min=1, help="The rank of the steer's matrix. Lower makes a smaller file.")
    ] = 1000,
    steps: Annotated[int, Option(min=1, help="Training steps. On a CPU, try 100.")] = 1000,
    batch_size: Annotated[int, Option(min=2, help="Texts in a step, half from each side.")] = 32,
    learning_rate: Annotated[float, Option(help="The optimiser's learning rate.")] = 0.01,
    seed: shared.Seed = 0,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    overwrite: Overwrite = False,
) -> None:
    """Learn a steer from wanted and unwanted texts.

    A steer is a small matrix that shifts the model's choice of words. Give one source of texts: labelled
    files, --run, or --wanted with --unwanted.
    """
    from curate.api.repairs import train_steer

    train_steer(
        model,
        texts or (),
        run=run,
        wanted=wanted or (),
        unwanted=unwanted or (),
        output=output,
        text_column=text_column,
        label_column=label_column,
        wanted_label=wanted_label or (),
        unwanted_label=unwanted_label or (),
        max_texts=max_texts,
        seed=seed,
        device=device,
        dtype=dtype,
        overwrite=overwrite,
        rank=rank,
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        max_length=max_length,
    )


@steer_commands.command()
def generate(
    model: shared.Model,
    prompts: Annotated[list[str], Argument(metavar="PROMPT...", help="Texts to continue.")],
    steer: Annotated[
        list[str], Option(metavar="FILE[=STRENGTH]", help="A steer; repeat it for several at once.")
    ],
    strength: Annotated[
        float,
        Option(
            help="How strongly to apply a steer that has no =STRENGTH. Below 0, it steers toward the unwanted texts."
        ),
    ] = 5.0,
    common: Annotated[
        float, Option(help="How strongly to apply the style that the wanted and unwanted texts share.")
    ] = 1.0,
    tokens: Annotated[int, Option(min=1, help="New tokens, at most.")] = 20,
    samples: Annotated[int, Option(min=1, help="Continuations of each prompt.")] = 1,
    top_p: Annotated[float, Option(help="Draw from the likeliest tokens that make up this share.")] = 0.9,
    temperature: Annotated[
        float, Option(help="Higher is more random; 0 always takes the likeliest token.")
    ] = 1.0,
    as_json: AsJson = False,
    seed: shared.Seed = 0,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
) -> None:
    """Continue prompts under one steer or several, at any strength."""
    from curate.api.repairs import load, need_torch

    need_torch("steer")
    from curate.audit.model import generation
    from curate.base.console import printable
    from curate.repair.artefacts import warn_if_foreign
    from curate.repair.steer.steer import Steer, steered

    sampling = generation.Sampling(tokens, top_p, temperature, seed)
    steers = [Steer.load(path).at(own, common) for path, own in (_with_strength(s, strength) for s in steer)]
    loaded = load(model, device, dtype)
    repeated = [prompt for prompt in prompts for _ in range(samples)]
    with steered(loaded, *steers):
        for one in steers:
            warn_if_foreign(one.model, model)
        endings = generation.generate(loaded, repeated, sampling)
    for prompt, ending in zip(repeated, endings, strict=True):
        line = printable(prompt + ending).replace("\n", "\\n")
        print(json.dumps({"prompt": prompt, "continuation": ending}) if as_json else line)


@steer_commands.command()
def transfer(
    steer: SteerFile,
    model: shared.Model,
    output: Output = None,
    source: Annotated[
        str | None, Option("--from", help="The model that it was trained on, if that has moved.")
    ] = None,
    samples: Annotated[
        int, Option(min=0, help="Texts on which to match the models' states; 0 uses the embeddings alone.")
    ] = 32,
    overwrite: Overwrite = False,
) -> None:
    """Convert a steer for another model, with no training."""
    from curate.api.repairs import transfer_steer

    transfer_steer(steer, model, source=source, output=output, samples=samples, overwrite=overwrite)


@steer_commands.command()
def explain(
    steer: SteerFile,
    text: Annotated[
        str | None,
        Argument(metavar="[TEXT]", help="A text in which to find the spans that the steer responds to."),
    ] = None,
    model: Annotated[
        str | None, Option(help="The model to read it with.  [default: the one that it was made for]")
    ] = None,
    directions: Annotated[int, Option(min=0, help="How many of its main directions to list.")] = 5,
    words: Annotated[int, Option(min=1, help="Tokens to list at each end of a direction.")] = 10,
    spans: Annotated[int, Option(min=1, help="Spans to find for each side, at most.")] = 3,
    strength: Annotated[float, Option(help="How strongly to apply the steer.")] = 5.0,
    as_json: AsJson = False,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
) -> None:
    """Show the words that a steer favours and avoids.

    Given a text, it also finds the spans of it that the steer responds to.
    """
    from curate.api.repairs import explain_steer
    from curate.base.console import results

    found = explain_steer(
        steer,
        text,
        model=model,
        directions=directions,
        words=words,
        spans=spans,
        strength=strength,
        device=device,
        dtype=dtype,
    )
    from curate.repair.views.repair_tables import print_explanation

    if as_json:
        print(json.dumps(found))
    else:
        print_explanation(found, results)


def _with_strength(given: str, default: float) -> tuple[str, float]:
    path, _, number = given.rpartition("=")
    try:
        return (path, float(number)) if path else (given, default)
    except ValueError:
        return given, default
