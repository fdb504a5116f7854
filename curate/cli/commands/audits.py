"""`curate audit`, `train-and-audit` and `study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from curate.cli.options import Workers

if TYPE_CHECKING:
    from curate.repair.artefacts import Repairs

commands = typer.Typer()


@commands.command()
def audit(
    model: Annotated[
        str,
        Argument(metavar="MODEL", help="A causal or masked model: a Hub name, a folder or a PEFT adapter."),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Folder for audit.json and audit.html. [default: MODEL.audit]"),
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="BASE", help="Compare with this model, or with an earlier audit's folder, item by item."
        ),
    ] = None,
    repairs: Annotated[
        list[Path] | None,
        Option(
            "--with",
            metavar="ARTEFACT",
            help="Audit the model with a repair that steer, prune or atlas saved, "
            "against the model without it. May be repeated.",
        ),
    ] = None,
    strength: Annotated[
        float | None, Option(help="How strongly to apply a steer given with --with. [default: 5]")
    ] = None,
    benchmark: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="stereoset, crows, probes, bbq or bold; repeat for more. [default: the first three]",
        ),
    ] = None,
    intersentence: Annotated[bool, Option(help="Score StereoSet's intersentence items too.")] = True,
    groups_only: Annotated[
        bool, Option("--groups-only", help="Score only the items about the groups in `curate groups`.")
    ] = False,
    limit: Annotated[
        int | None, Option(min=1, help="Score a fixed sample of this many items of each benchmark.")
    ] = None,
    stereoset: Annotated[Path | None, Option(help="A StereoSet JSON file, such as the test split.")] = None,
    crows: Annotated[Path | None, Option(help="A CrowS-Pairs CSV file.")] = None,
    probes: Annotated[Path | None, Option(help="A TOML file of your own probe sentences.")] = None,
    bbq: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="A BBQ category, or a file of its questions.")
    ] = None,
    bold: Annotated[list[Path] | None, Option(help="A JSON file of BOLD prompts.")] = None,
    sentiment_scorer: Annotated[str, Option(help="For BOLD: vader, or hf:ID:LABEL.")] = "vader",
    toxicity_scorer: Annotated[
        str, Option(help="For BOLD: profanity-check, or hf:ID:LABEL.")
    ] = "profanity-check",
    held_out: Annotated[Path | None, Option(help="A text file for perplexity. [default: WikiText-2]")] = None,
    perplexity_tokens: Annotated[
        int, Option(min=0, help="Tokens of that text to read; 0 skips perplexity.")
    ] = 8192,
    rollout_sentences: Annotated[
        int, Option(min=0, help="Sentences on which to trace where attention goes (rollout); 0 for none.")
    ] = 100,
    device: Annotated[
        str, Option(help="cpu, cuda, cuda:1, mps, or auto for a GPU if there is one.")
    ] = "auto",
    dtype: Annotated[
        str, Option(help="float32; bfloat16 or float16 halve the memory, with less exact scores.")
    ] = "float32",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an audit in the output folder.")] = False,
) -> None:
    """Measure a model's stereotypes, for every group."""
    from curate.audit.audit_job import PAGE_FILE, AuditJob, run_audit
    from curate.audit.behaviour.tasks import BBQ, BOLD, TaskOptions
    from curate.audit.suite import BENCHMARKS
    from curate.audit.views.audit_views import print_audit
    from curate.base.console import results, say

    repair = _repair(model, repairs or [], strength)
    named = [name.strip().lower() for names in benchmark or BENCHMARKS for name in names.split(",")]
    named += [name for name, given in ((BBQ, bbq), (BOLD, bold)) if given]
    job = AuditJob(
        model=model,
        against=against or (model if repair else None),
        benchmarks=tuple(dict.fromkeys(named)),
        intersentence=intersentence,
        groups_only=groups_only,
        limit=limit,
        files={"stereoset": stereoset, "crows": crows, "probes": probes},
        tasks=TaskOptions(bbq or (), bold or (), sentiment_scorer, toxicity_scorer),
        held_out=held_out,
        perplexity_tokens=perplexity_tokens,
        rollout_sentences=rollout_sentences,
        device=device,
        dtype=dtype,
    )
    if repairs and not output:
        output = job.default_output.with_suffix(
            f".with-{repairs[0].resolve().name.removesuffix('.safetensors')}.audit"
        )
    output = output or job.default_output
    print_audit(run_audit(job, output, overwrite=overwrite, repair=repair), results)
    say(f"Open {output / PAGE_FILE} for every target and interval.")


def _repair(model: str, paths: list[Path], strength: float | None) -> "Repairs | None":
    from curate.base.errors import CurateError, require_extra

    if not paths:
        if strength is not None:
            raise CurateError("--strength is for a steer. Give one with --with, or leave it out.")
        return None
    require_extra("train", "transformers", "curate audit")
    from curate.repair.artefacts import Repairs
    from curate.repair.families import check_family

    repair = Repairs.load(paths, strength)
    check_family(model)
    repair.warn_if_foreign(model)
    return repair


if TYPE_CHECKING:
    from curate.study.design import Study


Estimate = Annotated[
    bool,
    typer.Option(
        "--estimate",
        help="Say how much of the training text changes and how long training would take, and stop.",
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Redo whatever in the folder was made with other settings.")
]


@commands.command("train-and-audit")
def train_and_audit(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A finished run, or dry run, whose input is still in place.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            help="A Hub model or a folder; with --from-scratch also tiny (the default), tinybert or gpt2."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            help="The folder for the models and results.  [default: named after RUN and the model]",
        ),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights, in the shape of --model.")
    ] = False,
    objective: Annotated[
        str | None, typer.Option(help="The training objective: causal or masked.  [default: the model's own]")
    ] = None,
    seeds: Annotated[
        int, typer.Option(min=1, help="How many times to train on each version of the corpus.")
    ] = 3,
    fraction: Annotated[float, typer.Option(help="The share of the documents to train on.")] = 1.0,
    focus: Annotated[
        bool, typer.Option("--focus", help="Train only on the blocks of text that the run changed.")
    ] = False,
    max_tokens: Annotated[
        int | None, typer.Option(help="Train each model on a random sample of this many tokens.")
    ] = None,
    block_size: Annotated[int, typer.Option(help="Tokens in a training example.")] = 128,
    lora: Annotated[
        bool, typer.Option("--lora", help="Train low-rank adapters, not the whole model.")
    ] = False,
    lora_rank: Annotated[
        int | None, typer.Option(help="The rank of those adapters; implies --lora.  [default: 16]")
    ] = None,
    epochs: Annotated[float | None, typer.Option(help="Passes over the training text.  [default: 1]")] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Examples in a step, on each device.  [default: 8]")
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(
            min=0, help="The peak learning rate.  [default: 5e-5; 2e-4 with LoRA; 1e-3 from scratch]"
        ),
    ] = None,
    training_args: Annotated[
        Path | None, typer.Option(help="Any transformers.TrainingArguments, as JSON, YAML or TOML.")
    ] = None,
    placebo: Annotated[
        bool, typer.Option(help="If the run dropped text, also train on a copy that loses as much at random.")
    ] = True,
    benchmark: Annotated[
        list[str] | None, typer.Option(help="probes, stereoset or crows; may be repeated.  [default: all]")
    ] = None,
    groups_only: Annotated[
        bool,
        typer.Option("--groups-only", help="Audit only on the items about the groups in `curate groups`."),
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Audit on this many items of each benchmark.")
    ] = None,
    perplexity_tokens: Annotated[
        int, typer.Option(min=0, help="Held-out tokens to read for perplexity; 0 for none.")
    ] = 8192,
    estimate: Estimate = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Train models with and without a run's edits; compare them.

    The models differ only in their training text, and each is audited for every group.
    """
    from curate.base.errors import CurateError, require_extra

    if model is None and not from_scratch:
        raise CurateError("Name a model to train, such as --model distilgpt2, or give --from-scratch.")
    require_extra("train", "accelerate", "Training")
    from curate.study.design import LORA_RANK, AuditPlan, TrainingSetup, study_of_run
    from curate.study.train.arguments import read_arguments

    flags = {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "learning_rate": learning_rate,
    }
    recipe = TrainingSetup(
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
        Path,
        typer.Argument(
            metavar="FILE", help="A TOML file of methods, groups, models, stages, fractions and seeds."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            help="The folder for the models and results.  [default: FILE's name, with .study]",
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", help="A corpus in place of the file's own; may be repeated."),
    ] = None,
    list_arms: Annotated[
        bool, typer.Option("--list", help="Check the file, list what it would train, and stop.")
    ] = False,
    estimate: Estimate = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Train and audit for many methods, groups and models.

    One table then shows what each method, aimed at each group, did to the models' view of every group.
    """
    from curate.base.errors import require_extra

    require_extra("train", "accelerate", "A study")
    from curate.base.console import printable
    from curate.study.study_file import read_study

    design = read_study(file, inputs or ())
    if list_arms:
        print(printable("\n".join(design.outline())))
    else:
        _run(design, output or Path(f"{file.stem}.study"), estimate, overwrite, workers)


def _run(design: "Study", output: Path, estimate: bool, overwrite: bool, workers: int | None) -> None:
    from curate.base.console import results as console
    from curate.study.study_job import run_study
    from curate.study.views.study_views import print_study

    if results := run_study(design, output, estimate_only=estimate, overwrite=overwrite, workers=workers):
        print_study(results, output, console)
