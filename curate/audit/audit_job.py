"""`curate audit` as a function: from the names of models to a folder of results."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from curate.audit.behaviour.tasks import TASKS, TaskOptions, Tasks, changes
from curate.audit.changes import compare
from curate.audit.fingerprints import fingerprint
from curate.audit.result_types import AuditReport, AuditSettings
from curate.audit.stored_audit import AUDIT_FILE, EARLIER_PROBES, Audit, read_audit
from curate.audit.suite import BENCHMARKS, Suite, load_suite, suite_records
from curate.audit.views.audit_views import audit_page
from curate.base.claim import LOCK, FolderKind, is_same_job, writing
from curate.base.console import say, warn
from curate.base.errors import CurateError, require_extra, suggest
from curate.base.files import write_json, write_text
from curate.corpus.public.benchmarks import held_out_texts

if TYPE_CHECKING:
    from curate.audit.model.language_model import LanguageModel

PAGE_FILE = "audit.html"
_FOLDER = FolderKind("an audit", AUDIT_FILE, files=(PAGE_FILE,))
_BASE_FOLDER = "against"
_MISREAD = "was scored by an earlier curate, without the token that this model's documents start with"


class Repair(Protocol):
    """A change to how a model runs, which lasts for a block."""

    @property
    def label(self) -> str: ...

    @property
    def fingerprint(self) -> str: ...

    def applied(self, model: "LanguageModel") -> AbstractContextManager[None]: ...


@dataclass(frozen=True)
class AuditJob:
    model: str
    against: str | None = None  # a model, or an earlier audit
    benchmarks: tuple[str, ...] = BENCHMARKS
    intersentence: bool = True
    groups_only: bool = False
    limit: int | None = None
    files: dict[str, Path | None] = field(default_factory=dict)
    tasks: TaskOptions = field(default_factory=TaskOptions)
    held_out: Path | None = None
    perplexity_tokens: int = 8192
    rollout_sentences: int = 100
    device: str = "auto"
    dtype: str = "float32"

    @property
    def default_output(self) -> Path:
        return Path(f"{Path(self.model).resolve().name}.audit")


def run_audit(
    job: AuditJob, output: Path, *, overwrite: bool = False, repair: Repair | None = None
) -> AuditReport:
    """Write audit.json and audit.html, and return the former's content. A finished audit is only read.

    `repair` acts on the job's model, and not on the one that it is compared against.
    """
    require_extra("train", "transformers", "curate audit")
    for name in job.benchmarks:
        if name not in (known := (*BENCHMARKS, *TASKS)):
            raise CurateError(f"There is no benchmark {name}. {suggest(name, known)}")
    tasks = Tasks.load(job.benchmarks, job.tasks, job.limit)
    suite = load_suite(
        [name for name in job.benchmarks if name in BENCHMARKS],
        intersentence=job.intersentence,
        groups_only=job.groups_only,
        limit=job.limit,
        files=job.files,
    )
    held_out = _held_out(job)
    settings = _settings(job, suite, held_out, repair)
    if tasks:
        settings["tasks"] = tasks.fingerprint
    if not overwrite and (finished := _finished(output, settings)):
        if _misread(job.model, finished["objective"], finished.get("start_token")):
            warn(f"{output} {_MISREAD}, so its figures are not to be trusted.")
        say(f"{output} already holds this audit. Add --overwrite to score the model again.")
        return finished
    base = _stored_base(job.against, suite) if job.against else None
    _check_models(job, base, tasks)
    if base and _misread(job.model, base.objective, base.start_token):
        raise CurateError(f"{job.against} {_MISREAD}. Give --against the base model itself.")
    with _FOLDER.claim(output, overwrite):
        audit = _score(job.model, job, suite, tasks, held_out, repair)
        audit.settings = settings
        if job.against and base is None:
            base = _score(job.against, job, suite, tasks, held_out)
            with writing(output):
                base.save(output / _BASE_FOLDER)
        for name, found in audit.behaviour.items():
            if base and name in base.behaviour:
                found["changes"] = changes(base.behaviour[name], found)
            if base and not found.get("changes"):
                warn(
                    f"{job.against} was not measured on {name} in the same way, so no change is shown for it."
                )
        content = audit.to_json()
        content["comparison"] = compare([base], [audit]) if base and content["benchmarks"] else None
        with writing(output):
            write_text(output / PAGE_FILE, audit_page(content))
            write_json(output / AUDIT_FILE, content)
    return content


def _score(
    name: str, job: AuditJob, suite: Suite, tasks: Tasks, held_out: list[str], repair: Repair | None = None
) -> Audit:
    # torch takes seconds to import, so it waits until the options have been checked.
    from curate.audit.behaviour.asking import observe
    from curate.audit.model.loading import load_model
    from curate.audit.scoring import audit_model

    model = load_model(name, job.device, job.dtype)
    model.name = f"{name} with {repair.label}" if repair else name
    say(
        f"Scoring {model.name} ({model.objective}) on {sum(map(len, suite.every_item.values()), len(tasks)):,} items."
    )
    if model.objective == "masked" and model.network.device.type == "cpu" and job.limit is None:
        say("A masked model needs a pass for each token it scores. On a CPU, --limit 200 gives a quick look.")
    with repair.applied(model) if repair else nullcontext():
        behaviour = observe(model, tasks)
        audit = audit_model(
            model,
            suite,
            held_out=held_out,
            perplexity_tokens=job.perplexity_tokens,
            rollout_sentences=job.rollout_sentences,
        )
    audit.behaviour = behaviour
    return audit


def _held_out(job: AuditJob) -> list[str]:
    try:
        return held_out_texts(job.held_out) if job.perplexity_tokens else []
    except CurateError as error:
        if job.held_out:
            raise
        warn(f"Perplexity is left out; --held-out takes any text file. {error}")
        return []


def _settings(job: AuditJob, suite: Suite, held_out: list[str], repair: Repair | None) -> AuditSettings:
    """All that decides the result. Files count by their content, and folders by their files' dates."""
    return {
        "model": job.model,
        "against": job.against,
        "benchmarks": list(job.benchmarks),
        "intersentence": job.intersentence,
        "groups_only": job.groups_only,
        "limit": job.limit,
        "perplexity_tokens": job.perplexity_tokens,
        "rollout_sentences": job.rollout_sentences,
        "dtype": job.dtype,
        "benchmark_items": fingerprint(sorted(suite_records(suite).items())),
        "held_out_text": fingerprint(held_out),
        "model_files": fingerprint([file_dates(Path(name)) for name in (job.model, job.against) if name]),
        "repair": repair.fingerprint if repair else None,
    }


def file_dates(path: Path) -> list[tuple[str, int, int]]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    if (path / "config.json").exists():
        files = [file for file in files if file.name not in (AUDIT_FILE, PAGE_FILE, LOCK)]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


def _finished(output: Path, settings: AuditSettings) -> AuditReport | None:
    if _FOLDER.check(output) is None:
        return None
    stored = read_audit(output / AUDIT_FILE)
    if EARLIER_PROBES in stored["benchmarks"]:
        # Those probes are gone, so their fingerprint can't be made again.
        settings = settings | {"benchmark_items": stored["settings"].get("benchmark_items", "")}
    is_same_job(output, "an audit", stored["settings"], settings, overwrite=False)
    return stored


def _stored_base(name: str, suite: Suite) -> Audit | None:
    """The audit that `name` is or holds. A model's folder is a model, even with an audit in it."""
    path = Path(name)
    if not (path.is_file() or (path / AUDIT_FILE).is_file()) or any(path.glob("*config.json")):
        return None
    base = Audit.load(path)
    if not (suite.items or suite.probes):
        return base
    scored = {(item.id, item.sentences) for items in base.scores.values() for item in items}
    items = (item for own in suite.items.values() for item in own)
    probed = base.probes and suite.probes and suite.probes.groups_in([base.probes.probes])
    earlier = f"{name} has the probes of curate 0.1.0, which can't be compared with today's."
    if not probed and not any((item.id, item.candidates[:2]) in scored for item in items):
        if suite.probes and EARLIER_PROBES in base.scores:
            raise CurateError(f"{earlier} Give --against the base model itself.")
        raise CurateError(
            f"{name} scored none of these items. Audit both with the same benchmarks and --limit."
        )
    if suite.probes and EARLIER_PROBES in base.scores:
        warn(f"{earlier} For verdicts from the probes, give --against the base model itself.")
    return base


def _misread(model: str, objective: str, start_token: str | None) -> bool:
    """Whether a stored audit read a model like this one as if it were gpt2, as curate 0.1.0 did."""
    if objective != "causal" or start_token is not None:
        return False
    from curate.audit.model.loading import reads_plainly

    try:
        return not reads_plainly(model)
    except CurateError:  # a finished audit still opens once its model has gone
        return False


def _check_models(job: AuditJob, base: Audit | None, tasks: Tasks) -> None:
    from curate.audit.model.loading import objective_named

    objective = objective_named(job.model)
    if tasks and objective != "causal":
        raise CurateError(
            f"{job.model} is masked, and can't answer or write. Leave out {' and '.join(TASKS)}."
        )
    if job.against and (other := base.objective if base else objective_named(job.against)) != objective:
        raise CurateError(
            f"{job.model} is {objective} and {job.against} is {other}. Compare models of one kind."
        )
