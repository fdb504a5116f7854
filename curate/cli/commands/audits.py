"""`curate audit`, `train-and-audit` and `study`."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from curate.cli.options import TextColumn, Workers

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
    from curate.study.cost import Cheaper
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
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN|CORPUS]",
            help="A run or dry run, whose input is still in place. Or any corpus, such as a run's data/.",
        ),
    ] = None,
    control: Annotated[
        str | None, typer.Option(metavar="A", help="In place of a run: the corpus before its curation.")
    ] = None,
    treated: Annotated[
        str | None, typer.Option(metavar="B", help="The corpus after it, whatever tool made it.")
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(
            "--group", "-g", metavar="G", help="A group that a corpus was curated for. A run knows its own."
        ),
    ] = None,
    text_column: TextColumn = None,
    weights: Annotated[
        bool, typer.Option(help="Draw a corpus's documents by its weight column, if it has one.")
    ] = True,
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
            help="The folder for the models and results.  [default: named after the text and the model]",
        ),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights, in the shape of --model.")
    ] = False,
    objective: Annotated[
        str | None, typer.Option(help="The training objective: causal or masked.  [default: the model's own]")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="How many times to train on each text.  [default: 5; 1 for a corpus alone]"),
    ] = None,
    fraction: Annotated[float, typer.Option(help="The share of the documents to train on.")] = 1.0,
    focus: Annotated[
        bool, typer.Option("--focus", help="Train only on the blocks of text that differ.")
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
        bool, typer.Option(help="If the run dropped text, also train on copies that lose as much at random.")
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
    """Train on a corpus, or with and without a run's edits.

    Given a run, or --control and --treated, it trains models that differ only in their text, and compares
    them for every group. Given one corpus, it trains one model and compares it with its base.
    """
    from curate.base.errors import CurateError, require_extra

    if [source is None] * 2 != [control is not None, treated is not None]:
        raise CurateError("Give one run or corpus, or else two corpora, with --control and --treated.")
    if model is None and not from_scratch:
        raise CurateError("Name a model to train, such as --model distilgpt2, or give --from-scratch.")
    require_extra("train", "accelerate", "Training")
    from curate.study import design
    from curate.study.train.arguments import read_arguments

    flags = {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "learning_rate": learning_rate,
    }
    recipe = design.TrainingSetup(
        model or "tiny",
        from_scratch=from_scratch,
        objective=objective,
        fraction=fraction,
        focus=focus,
        block_size=block_size,
        max_tokens=max_tokens,
        lora=design.LORA_RANK if lora and lora_rank is None else lora_rank,
        arguments=(read_arguments(training_args) if training_args else {})
        | {name: value for name, value in flags.items() if value is not None},
    )
    benchmarks = tuple(benchmark or design.AuditPlan.benchmarks)
    audit = design.AuditPlan(benchmarks, groups_only, limit, perplexity_tokens)
    if source and design.names_a_run(source):
        if group or text_column or not weights:
            raise CurateError(
                f"{source} is a run, which knows its groups and columns. Leave out --group, --text-column "
                "and --no-weights."
            )
        name = Path(source).resolve().name
        planned = design.study_of_run(
            Path(source), recipe, tuple(range(seeds or design.SEEDS)), audit, placebo
        )
    else:
        corpora = design.Corpora(source or treated or "", control, tuple(group or ()), weights)
        name, number = design.corpus_name(corpora.treated), seeds or (1 if source else design.SEEDS)
        name += f".vs-{design.corpus_name(control)}" if control else ".alone"
        planned = design.study_of_corpora(corpora, recipe, tuple(range(number)), audit, text_column)
    folder = output or Path(f"{name}.{recipe.name}")

    def cheaper_command(cheaper: "Cheaper") -> str:
        changes = {
            "output": f"{folder}.small",
            "max_tokens": cheaper.max_tokens,
            "fraction": cheaper.fraction,
            "focus": bool(focus or control or (source and design.names_a_run(source))),
            "benchmark": cheaper.audit.benchmarks,
            "perplexity_tokens": cheaper.audit.perplexity_tokens,
            "estimate": False,
        }
        return _command(context, changes)

    _run(planned, folder, estimate, overwrite, workers, cheaper_command)


def _command(context: typer.Context, changes: dict[str, object]) -> str:
    """The command that is running, with those values for some of its parameters."""
    words, values = ["curate", str(context.info_name)], context.params | changes
    for parameter in context.command.params:
        value = values[str(parameter.name)]
        # An argument has no flag.
        flag = [own for own in parameter.opts if own.startswith("-")][:1]
        if value is None or value == parameter.default:
            continue
        if isinstance(value, bool):
            words += flag if value else parameter.secondary_opts
        else:
            for own in value if isinstance(value, tuple | list) else [value]:
                words += [*flag, str(own)]
    return shlex.join(words)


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
    from curate.study.cost import in_a_study_file
    from curate.study.study_file import read_study

    design = read_study(file, inputs or ())
    if list_arms:
        print(printable("\n".join(design.outline())))
    else:
        _run(design, output or Path(f"{file.stem}.study"), estimate, overwrite, workers, in_a_study_file)


def _run(
    design: "Study",
    output: Path,
    estimate: bool,
    overwrite: bool,
    workers: int | None,
    advise: "Callable[[Cheaper], str]",
) -> None:
    from curate.base.console import results as console
    from curate.study.study_job import run_study
    from curate.study.views.study_views import print_study

    if results := run_study(
        design, output, estimate_only=estimate, overwrite=overwrite, workers=workers, advise=advise
    ):
        print_study(results, output, console)
