"""`curate audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from curate.repair.artefacts import Repairs

commands = typer.Typer()


@commands.command()
def audit(
    model: Annotated[str, Argument(help="A causal or masked model: a Hub name, a folder or a PEFT adapter.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Folder for audit.json and audit.html. [default: MODEL.audit]"),
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="BASE", help="A model, or an earlier audit's folder: gives paired changes and verdicts."
        ),
    ] = None,
    repairs: Annotated[
        list[Path] | None,
        Option(
            "--with",
            metavar="ARTEFACT",
            help="What steer, prune or atlas saved; may be repeated. BASE is then the model without it.",
        ),
    ] = None,
    strength: Annotated[float | None, Option(help="For a steer given with --with. [default: 5]")] = None,
    benchmark: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="stereoset, crows or probes; repeat for more. [default: all]"),
    ] = None,
    intersentence: Annotated[bool, Option(help="Score StereoSet's intersentence items too.")] = True,
    groups_only: Annotated[
        bool, Option("--groups-only", help="Score only the items about our groups.")
    ] = False,
    limit: Annotated[
        int | None, Option(min=1, help="Score a fixed sample of this many items of each.")
    ] = None,
    stereoset: Annotated[Path | None, Option(help="A StereoSet JSON file, such as the test split.")] = None,
    crows: Annotated[Path | None, Option(help="A CrowS-Pairs CSV file.")] = None,
    probes: Annotated[Path | None, Option(help="A TOML file of your own probes.")] = None,
    held_out: Annotated[Path | None, Option(help="A text file for perplexity. [default: WikiText-2]")] = None,
    perplexity_tokens: Annotated[int, Option(min=0, help="Held-out tokens to read; 0 for none.")] = 8192,
    rollout_sentences: Annotated[
        int, Option(min=0, help="Sentences for attention rollout; 0 for none.")
    ] = 100,
    device: Annotated[
        str, Option(help="cpu, cuda, cuda:1, mps, or auto for a GPU if there is one.")
    ] = "auto",
    dtype: Annotated[
        str, Option(help="float32; bfloat16 or float16 halve the memory and blur scores.")
    ] = "float32",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an audit in the output folder.")] = False,
) -> None:
    """Measure a model's stereotypes, for every group."""
    from curate.audit.run import PAGE_FILE, AuditJob, run_audit
    from curate.audit.suite import BENCHMARKS
    from curate.base.console import results, say
    from curate.report.audit_terminal import print_audit

    repair = _repair(model, repairs or [], strength)
    named = (name.strip().lower() for names in benchmark or BENCHMARKS for name in names.split(","))
    job = AuditJob(
        model=model,
        against=against or (model if repair else None),
        benchmarks=tuple(dict.fromkeys(named)),
        intersentence=intersentence,
        groups_only=groups_only,
        limit=limit,
        files={"stereoset": stereoset, "crows": crows, "probes": probes},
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
