"""`curate forecast`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from curate.cli.options import Device

commands = typer.Typer()


@commands.command()
def forecast(
    run: Annotated[Path, Argument(metavar="RUN", help="A run or dry run, whose input is still in place.")],
    model: Annotated[str, Option(help="The pretrained model that you would train: a Hub name or a folder.")],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="Folder for forecast.json and forecast.html. [default: RUN.MODEL.forecast]"
        ),
    ] = None,
    tokens: Annotated[
        int, Option(min=1, help="Tokens to read. More take longer, and cover more of the edits.")
    ] = 10_000,
    lora: Annotated[
        bool, Option("--lora", help="You would train low-rank adapters, not the whole model.")
    ] = False,
    learning_rate: Annotated[
        float | None, Option(help="The peak learning rate of that training. [default: 5e-5; 2e-4 with LoRA]")
    ] = None,
    batch_tokens: Annotated[int, Option(min=1, help="Tokens in one step of that training.")] = 1024,
    probes: Annotated[Path | None, Option(help="A TOML file of your own probe sentences.")] = None,
    device: Device = "auto",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a forecast in the output folder.")
    ] = False,
) -> None:
    """Estimate what a run will do to a model, with no training."""
    from curate.api.models import forecast_run

    forecast_run(
        run,
        model=model,
        output=output,
        probes=probes,
        tokens=tokens,
        lora=lora,
        learning_rate=learning_rate,
        batch_tokens=batch_tokens,
        device=device,
        overwrite=overwrite,
        show=True,
    )
