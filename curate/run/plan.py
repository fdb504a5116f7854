"""A job checked against its input: all that workers need, and the manifest that it would write."""

import json
import os
import posixpath
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.base.hashing import seeded_hash
from curate.corpus.corpus import Corpus, open_corpus
from curate.corpus.locate.inputs import find_sources
from curate.methods.method import Method
from curate.run.job import Job
from curate.run.output_options import check_room, destination_of, suited_to
from curate.run.pipeline import Pipeline
from curate.run.reruns import Recorded, check_one_step
from curate.run.rules.kept import kept_sentences
from curate.run.rules.turns import checked_roles
from curate.run.step_methods import build, resolved_steps
from curate.store.folder import RunFolder, check_runs_among
from curate.store.format1 import check_not_garbled
from curate.store.manifest import Manifest, Output
from curate.store.writing.admission import protect_input
from curate.store.writing.destination import Destination
from curate.text.lexicon.groups import Lexicon, load_lexicon

# Noted for each file only in a run that follows one of format 1, which guessed them.
_READING = ("encoding", "quoting")


@dataclass(frozen=True)
class Plan:
    job: Job
    corpus: Corpus
    destination: Destination
    kept: frozenset[str]
    lexicon: Lexicon

    def pipeline(self) -> Pipeline:
        job = self.job
        methods: list[Method] = [
            Recorded(job, job.follows, number, self.lexicon)
            if job.follows and job.replays
            else build(step, self.lexicon, job.seed)
            for number, step in enumerate(job.steps)
        ]
        return Pipeline(job.steps, methods, job.drop_empty, self.kept, job.roles)


def make_plan(job: Job) -> tuple[Plan, Pipeline, RunFolder]:
    """Refuses a faulty job before anything is written, and fetches its models before workers start."""
    if follows := job.follows:
        follows.check_ledger()
        check_not_garbled(follows)
    lexicon = follows.lexicon() if follows else load_lexicon(job.lexicons)
    job = replace(
        job, lexicons=[Path(folder).resolve() for folder in job.lexicons], roles=checked_roles(job.roles)
    )
    if not job.replays:
        job = replace(job, steps=resolved_steps(job.steps, lexicon))
    elif job.follows and (job.keep or job.drop_empty != job.follows.manifest.settings["drop_empty"]):
        check_one_step(job.follows)
    destination, kept = destination_of(job, lexicon.groups), kept_sentences(job.keep)
    check_runs_among(job.inputs)
    recorded = _sources_of(follows, job) if follows else None
    corpus = open_corpus(
        job.inputs,
        text_column=job.text_column,
        on_error=job.on_error,
        encoding=job.encoding,
        quoting=job.quoting,
        split=not job.mirror,
        recorded=recorded,
    )
    if follows:
        follows.check_input(corpus)
    if job.roles and not corpus.layout.paths:
        raise CurateError(
            f"--roles goes with conversations, and {corpus.sources[0].name} has one text to a row, "
            f"in {corpus.text_column}. Leave it out, or name the column of turns with --text-column."
        )
    destination = suited_to(corpus, destination.holding(corpus.splits), job)
    if job.mirror and corpus.is_stream:
        raise CurateError("--mirror needs input files to mirror, and the input is a pipe. Leave it out.")
    protect_input(corpus, list(map(str, job.inputs)), destination)
    plan = Plan(job, corpus, destination, kept, lexicon)
    pipeline = plan.pipeline()
    check_room(corpus.layout.adding(pipeline.added_columns).added, corpus, destination)
    manifest = _manifest(plan, pipeline, lexicon)
    for source, record in zip(manifest.sources, recorded or (), strict=False):
        source |= {name: record[name] for name in _READING if name in record}
    return plan, pipeline, RunFolder(destination.shown, manifest)


def _sources_of(run: RunFolder, job: Job) -> list[dict[str, Any]]:
    """Format 1 knew no splits or partitions. A new corpus from its ledger still keeps them."""
    manifest, found = run.manifest, {}
    if manifest.format_version == 1 and len(manifest.sources) > 1:
        with suppress(CurateError):
            for source in find_sources(manifest.inputs).sources:
                found[source.name] = {"split": source.split, "partition": source.partition}
    # A file that is now left out, such as a cache, lies in the split of those beside it.
    beside = {posixpath.dirname(name): own for name, own in found.items()}
    given = {name: value for name in _READING if (value := getattr(job, name))}
    return [
        record
        | {name: given[name] for name in given.keys() & record.keys()}
        | (found.get(record["name"]) or beside.get(posixpath.dirname(record["name"]), {}))
        for record in run.sources
    ]


def described(pipeline: Pipeline) -> list[dict[str, Any]]:
    """The steps as the manifest and the report hold them."""
    steps = [
        {
            "method": step.method,
            **({"group": None, "groups": step.groups} if step.groups[1:] else {"group": step.group}),
            "settings": dict(step.settings),
            "details": method.describe(),
            "traits": asdict(method.traits.named(step.method)),
            **({"added_columns": added.names} if (added := getattr(method, "added_columns", None)) else {}),
        }
        for step, method in zip(pipeline.steps, pipeline.methods, strict=True)
    ]
    # Through JSON, so that they compare equal to their stored selves.
    return list(json.loads(json.dumps(steps, default=str)))


def _manifest(plan: Plan, pipeline: Pipeline, lexicon: Lexicon) -> Manifest:
    job, corpus = plan.job, plan.corpus
    return Manifest(
        curate_version=version("curate-lm"),
        inputs=["-"] if corpus.is_stream else [_absolute(str(item)) for item in job.inputs],
        sources=[
            {
                "name": source.name,
                "format": source.format,
                "bytes": source.size,
                "fingerprint": source.fingerprint,
                "split": source.split,
                "partition": list(map(list, source.partition)),
                "quoted": source.style.quoted,
            }
            for source in corpus.sources
        ],
        text_column=list(corpus.layout.paths) or corpus.text_column,
        layout=corpus.layout.to_json(),
        steps=described(pipeline),
        settings={
            "seed": job.seed,
            "drop_empty": job.drop_empty,
            "roles": list(job.roles) or None,
            "on_error": job.on_error,
            "encoding": job.encoding,
            "quoting": job.quoting,
            "dry_run": job.dry_run,
            "keep": f"{seeded_hash(0, *sorted(plan.kept)):016x}" if plan.kept else None,
        },
        lexicons=list(map(str, job.lexicons)),
        lexicon_fingerprint=lexicon.fingerprint,
        output=_output(plan),
        shards=len(corpus.shards),
    )


def _output(plan: Plan) -> Output:
    destination, output = plan.destination, plan.destination.to_output()
    if destination.kind == "file" and output.path:
        output.files = output.splits[destination.splits[0]] = [output.path]
    elif destination.kind == "mirror":
        output.files = [
            destination.relative(destination.file_for("", source)) for source in plan.corpus.sources
        ]
        for source, name in zip(plan.corpus.sources, output.files, strict=True):
            output.splits[source.split_name].append(name)
        for name, inputs in Counter(output.files).most_common(1):
            if inputs > 1:
                raise CurateError(
                    f"{inputs} inputs would all be mirrored as {name}. Rename them, or leave out --mirror."
                )
    return output


def _absolute(item: str) -> str:
    return item if "://" in item else os.path.abspath(os.path.expanduser(item))
