"""`curate train-and-audit` and `curate study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curate.cli.options import Workers

if TYPE_CHECKING:
    from curate.study.design import Study

commands = typer.Typer()

Estimate = Annotated[
    bool, typer.Option("--estimate", help="Say the dose and how long it would take, and stop.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Redo whatever in the folder was made with other settings.")
]


@commands.command("train-and-audit")
def train_and_audit(
    run: Annotated[Path, typer.Argument(help="A finished run, or dry run, whose input is still in place.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A Hub model or a folder; with --from-scratch also tiny (the default), tinybert or gpt2."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Default: RUN.MODEL-STAGE-FRACTION.")
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Pre-train new weights of that shape.")
    ] = False,
    objective: Annotated[str | None, typer.Option(help="causal or masked. Default: the model's own.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to train each arm.")] = 3,
    fraction: Annotated[float, typer.Option(help="The share of the documents to train on.")] = 1.0,
    focus: Annotated[bool, typer.Option("--focus", help="Train on the changed blocks alone.")] = False,
    max_tokens: Annotated[
        int | None, typer.Option(help="Train each model on a draw of this many tokens.")
    ] = None,
    block_size: Annotated[int, typer.Option(help="Tokens in a training example.")] = 128,
    lora: Annotated[
        bool, typer.Option("--lora", help="Train low-rank adapters, not the whole model.")
    ] = False,
    lora_rank: Annotated[int | None, typer.Option(help="Their rank; implies --lora. Default: 16.")] = None,
    epochs: Annotated[float | None, typer.Option(help="Default: 1.")] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Blocks for each device in a step. Default: 8.")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=0, help="Default: 5e-5; 2e-4 with LoRA; 1e-3 from scratch.")
    ] = None,
    training_args: Annotated[
        Path | None, typer.Option(help="Any transformers.TrainingArguments, as JSON, YAML or TOML.")
    ] = None,
    placebo: Annotated[
        bool, typer.Option(help="Where text was dropped, add an arm that drops as much at random.")
    ] = True,
    benchmark: Annotated[
        list[str] | None, typer.Option(help="probes, stereoset or crows; may be repeated. Default: all.")
    ] = None,
    groups_only: Annotated[
        bool, typer.Option("--groups-only", help="Audit on the groups' own items alone.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Audit on this many items of each benchmark.")
    ] = None,
    perplexity_tokens: Annotated[
        int, typer.Option(min=0, help="Held-out tokens to score; 0 for none.")
    ] = 8192,
    estimate: Estimate = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Train matched models with and without a run's edits, and audit them for every group."""
    from curate.base.errors import CurateError, require_extra

    if model is None and not from_scratch:
        raise CurateError("Name a model to train, such as --model distilgpt2, or give --from-scratch.")
    require_extra("train", "accelerate", "Training")
    from curate.study.arguments import read_arguments
    from curate.study.design import study_of_run
    from curate.study.recipe import LORA_RANK, AuditPlan, Recipe

    flags = {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "learning_rate": learning_rate,
    }
    recipe = Recipe(
        model or "tiny",
        from_scratch=from_scratch,
        objective=objective,
        fraction=fraction,
        focus=focus,
        block_size=block_size,
        max_tokens=max_tokens,
        lora=LORA_RANK if lora and lora_rank is None else lora_rank,
        arguments=(read_arguments(training_args) if training_args else {})
        | {name: value for name, value in flags.items() if value is not None},
    )
    audit = AuditPlan(tuple(benchmark or AuditPlan.benchmarks), groups_only, limit, perplexity_tokens)
    design = study_of_run(run, recipe, tuple(range(seeds)), audit, placebo)
    _run(design, output or Path(f"{run.resolve().name}.{recipe.name}"), estimate, overwrite, workers)


@commands.command("study")
def study(
    file: Annotated[
        Path, typer.Argument(help="A TOML file of methods, groups, models, stages, fractions and seeds.")
    ],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Default: FILE's name, with .study.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", help="A corpus in place of the file's own; may be repeated."),
    ] = None,
    list_arms: Annotated[
        bool, typer.Option("--list", help="Check the file, list its grid, and stop.")
    ] = False,
    estimate: Estimate = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Run a grid of curation methods, groups and models, and draw one side-effect matrix."""
    from curate.base.errors import require_extra

    require_extra("train", "accelerate", "A study")
    from curate.base.console import printable
    from curate.study.grid import read_study

    design = read_study(file, inputs or ())
    if list_arms:
        print(printable("\n".join(design.outline())))
    else:
        _run(design, output or Path(f"{file.stem}.study"), estimate, overwrite, workers)


def _run(design: "Study", output: Path, estimate: bool, overwrite: bool, workers: int | None) -> None:
    from curate.base.console import results as console
    from curate.report.study_terminal import print_study
    from curate.study.runner import run_study

    if results := run_study(design, output, estimate_only=estimate, overwrite=overwrite, workers=workers):
        print_study(results, output, console)
