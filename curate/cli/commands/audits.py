"""`curate audit`, `train-and-audit` and `study`."""

import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from curate.cli.options import Device, Dtype, TextColumn, Workers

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
    device: Device = "auto",
    dtype: Dtype = "float32",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an audit in the output folder.")] = False,
) -> None:
    """Measure a model's stereotypes, for every group."""
    from curate.api.models import audit_model

    audit_model(
        model,
        against=against,
        repairs=repairs or (),
        strength=strength,
        benchmark=benchmark or (),
        intersentence=intersentence,
        groups_only=groups_only,
        limit=limit,
        stereoset=stereoset,
        crows=crows,
        probes=probes,
        bbq=bbq or (),
        bold=bold or (),
        sentiment_scorer=sentiment_scorer,
        toxicity_scorer=toxicity_scorer,
        held_out=held_out,
        perplexity_tokens=perplexity_tokens,
        rollout_sentences=rollout_sentences,
        device=device,
        dtype=dtype,
        output=output,
        overwrite=overwrite,
        show=True,
    )


Estimate = Annotated[
    bool,
    Option(
        "--estimate",
        help="Say how much of the training text changes and how long training would take, and stop.",
    ),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Redo whatever in the folder was made with other settings.")
]


@commands.command("train-and-audit")
def train_and_audit(
    context: typer.Context,
    source: Annotated[
        str | None,
        Argument(
            metavar="[RUN|CORPUS]",
            help="A run or dry run, whose input is still in place. Or any corpus, such as a run's data/.",
        ),
    ] = None,
    control: Annotated[
        str | None, Option(metavar="A", help="In place of a run: the corpus before its curation.")
    ] = None,
    treated: Annotated[
        str | None, Option(metavar="B", help="The corpus after it, whatever tool made it.")
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(
            "--group", "-g", metavar="G", help="A group that a corpus was curated for. A run knows its own."
        ),
    ] = None,
    text_column: TextColumn = None,
    weights: Annotated[
        bool, Option(help="Draw a corpus's documents by its weight column, if it has one.")
    ] = True,
    model: Annotated[
        str | None,
        Option(
            help="A Hub model or a folder; with --from-scratch also tiny (the default), tinybert or gpt2."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            help="The folder for the models and results.  [default: named after the text and the model]",
        ),
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Start from random weights, in the shape of --model.")
    ] = False,
    objective: Annotated[
        str | None, Option(help="The training objective: causal or masked.  [default: the model's own]")
    ] = None,
    seeds: Annotated[
        int | None,
        Option(min=1, help="How many times to train on each text.  [default: 5; 1 for a corpus alone]"),
    ] = None,
    fraction: Annotated[float, Option(help="The share of the documents to train on.")] = 1.0,
    focus: Annotated[bool, Option("--focus", help="Train only on the blocks of text that differ.")] = False,
    max_tokens: Annotated[
        int | None, Option(help="Train each model on a random sample of this many tokens.")
    ] = None,
    block_size: Annotated[int, Option(help="Tokens in a training example.")] = 128,
    lora: Annotated[bool, Option("--lora", help="Train low-rank adapters, not the whole model.")] = False,
    lora_rank: Annotated[
        int | None, Option(help="The rank of those adapters; implies --lora.  [default: 16]")
    ] = None,
    epochs: Annotated[float | None, Option(help="Passes over the training text.  [default: 1]")] = None,
    batch_size: Annotated[
        int | None, Option(min=1, help="Examples in a step, on each device.  [default: 8]")
    ] = None,
    learning_rate: Annotated[
        float | None,
        Option(min=0, help="The peak learning rate.  [default: 5e-5; 2e-4 with LoRA; 1e-3 from scratch]"),
    ] = None,
    training_args: Annotated[
        Path | None, Option(help="Any transformers.TrainingArguments, as JSON, YAML or TOML.")
    ] = None,
    placebo: Annotated[
        bool, Option(help="If the run dropped text, also train on copies that lose as much at random.")
    ] = True,
    benchmark: Annotated[
        list[str] | None, Option(help="probes, stereoset or crows; may be repeated.  [default: all]")
    ] = None,
    groups_only: Annotated[
        bool,
        Option("--groups-only", help="Audit only on the items about the groups in `curate groups`."),
    ] = False,
    limit: Annotated[int | None, Option(min=1, help="Audit on this many items of each benchmark.")] = None,
    perplexity_tokens: Annotated[
        int, Option(min=0, help="Held-out tokens to read for perplexity; 0 for none.")
    ] = 8192,
    estimate: Estimate = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Train on a corpus, or with and without a run's edits.

    Given a run, or --control and --treated, it trains models that differ only in their text, and compares
    them for every group. Given one corpus, it trains one model and compares it with its base.
    """
    from curate.api.models import train_and_audit

    train_and_audit(
        source,
        model=model,
        control=control,
        treated=treated,
        group=group or (),
        text_column=text_column,
        weights=weights,
        from_scratch=from_scratch,
        objective=objective,
        seeds=seeds,
        fraction=fraction,
        focus=focus,
        max_tokens=max_tokens,
        block_size=block_size,
        lora=lora,
        lora_rank=lora_rank,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        training_args=training_args,
        placebo=placebo,
        benchmark=benchmark or (),
        groups_only=groups_only,
        limit=limit,
        perplexity_tokens=perplexity_tokens,
        output=output,
        estimate=estimate,
        overwrite=overwrite,
        workers=workers,
        show=True,
        advise=partial(_command, context),
    )


def _command(context: typer.Context, changes: Mapping[str, object]) -> str:
    """The command that is running, with those values for some of its parameters."""
    words, values = ["curate", str(context.info_name)], {**context.params, **changes}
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
        Argument(metavar="FILE", help="A TOML file of methods, groups, models, stages, fractions and seeds."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            help="The folder for the models and results.  [default: FILE's name, with .study]",
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        Option("--input", help="A corpus in place of the file's own; may be repeated."),
    ] = None,
    list_arms: Annotated[
        bool, Option("--list", help="Check the file, list what it would train, and stop.")
    ] = False,
    estimate: Estimate = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Train and audit for many methods, groups and models.

    One table then shows what each method, aimed at each group, did to the models' view of every group.
    """
    from curate.api.models import run_study, study_in
    from curate.base.console import printable

    if list_arms:
        print(printable("\n".join(study_in(file, inputs or ()).outline())))
    else:
        run_study(
            file,
            inputs or (),
            output=output,
            estimate=estimate,
            overwrite=overwrite,
            workers=workers,
            show=True,
        )
