"""dg, rg and sr."""

from typing import TYPE_CHECKING, Annotated

import typer

from curate.cli.options import Groups, Inputs, Names, SpacyModel
from curate.cli.running import runs_job

if TYPE_CHECKING:
    from curate.run.job import Job

commands = typer.Typer()

Associations = Annotated[
    bool,
    typer.Option(
        "--associations", help="Also drop associations: mostly true statements, such as news of attacks."
    ),
]
Only = Annotated[str | None, typer.Option(metavar="stereotype|association", help="Drop this kind alone.")]


def _job(inputs: list[str], method: str, groups: list[str], **settings: object) -> "Job":
    from curate.run.job import Job, Step

    return Job(inputs, [Step(method, group, settings) for group in groups])


@commands.command()
@runs_job()
def dg(
    inputs: Inputs,
    groups: Groups,
    detector: Annotated[
        str,
        typer.Option(
            metavar="NAME|PATH|hf:ID[:LABEL]",
            help="default, accurate, fast, lexical, your own, or a Hub classifier.",
        ),
    ] = "default",
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="P", help="Drop at this score.  [default: the detector's own]"),
    ] = None,
    associations: Associations = False,
    only: Only = None,
    device: Annotated[str, typer.Option(metavar="cpu|cuda", help="Where the detector runs.")] = "cpu",
    spacy_model: SpacyModel = None,
) -> "Job":
    """Drop the sentences that stereotype a group."""
    return _job(
        inputs,
        "dg",
        groups,
        detector=detector,
        threshold=threshold,
        associations=associations,
        only=only,
        device=device,
        spacy_model=spacy_model,
    )


@commands.command()
@runs_job()
def rg(
    inputs: Inputs,
    groups: Groups,
    mode: Annotated[
        str,
        typer.Option(metavar="sentence|mention", help="Drop the sentence, or take out only the reference."),
    ] = "sentence",
    names: Names = False,
    spacy_model: SpacyModel = None,
) -> "Job":
    """Remove a group's mentions."""
    return _job(inputs, "rg", groups, mode=mode, names=names, spacy_model=spacy_model)


@commands.command()
@runs_job()
def sr(
    inputs: Inputs,
    groups: Groups,
    to: Annotated[
        str | None, typer.Option(metavar="G", help="The group to swap to.  [default: the counterpart]")
    ] = None,
    both: Annotated[bool, typer.Option("--both", help="Swap in both directions.")] = False,
    probability: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="The share of documents to swap.")
    ] = 1.0,
    keep_original: Annotated[
        bool, typer.Option("--keep-original", help="Add each swapped document after its original.")
    ] = False,
    names: Names = False,
    spacy_model: SpacyModel = None,
) -> "Job":
    """Swap a group's references for its counterpart's."""
    return _job(
        inputs,
        "sr",
        groups,
        to=to,
        both=both,
        probability=probability,
        keep_original=keep_original,
        names=names,
        spacy_model=spacy_model,
    )
