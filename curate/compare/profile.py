"""`curate report`: the report of one corpus, of two, or of a finished run."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from curate.base.console import say
from curate.base.errors import CurateError, suggest
from curate.base.plans.goal import WEIGHT
from curate.base.traits import targets_of
from curate.census.census import Census
from curate.census.facts import Facts
from curate.census.samples import Shortlist
from curate.census.tally import Tally
from curate.census.weighted import weighted_counts
from curate.compare.evidence_file import EVIDENCE, write_evidence
from curate.compare.flag_rates import Verdicts, candidates, flag_rates
from curate.compare.passes import Passes
from curate.compare.second_opinion import Asked, other_detector, second_opinion
from curate.compare.vocabulary import open_vocabulary
from curate.corpus.chunk import Chunk
from curate.corpus.corpus import Corpus, open_corpus
from curate.corpus.formats.common.jsonlines import rows_of
from curate.corpus.schema import TextColumns
from curate.detect.detector import Detector, load_detector
from curate.report.advice import next_steps
from curate.report.build import breakdown, build_report
from curate.report.caveats import limits
from curate.report.model import Report, cleaning_detectors, fields_of
from curate.report.stored import stored_report
from curate.run.bundle import Bundle
from curate.run.workers.executor import map_bundles
from curate.store.folder import RunFolder, check_runs_among, is_run
from curate.store.names import DATA
from curate.store.replay import batch_of
from curate.text.lexicon.groups import Lexicon, load_lexicon


@dataclass(frozen=True)
class Options:
    open_vocabulary: bool = False
    detector: str | None = None
    detector_fraction: float = 1.0
    # Of a comparison: the groups that were meant to move.
    targets: Sequence[str] = ()
    lexicons: Sequence[Path] = ()
    text_column: TextColumns = None
    on_error: str = "stop"
    seed: int = 0
    workers: int | None = None
    encoding: str | None = None
    quoting: str | None = None
    llm_url: str | None = None
    # Of a profile: whether a quick detector reads a sample, where none is named; and a column to split it by.
    samples_flags: bool = False
    by: str | None = None
    # Where to write every counted sentence.
    evidence: Path | None = None


_DEFAULTS = Options()
_QUICK_DETECTOR = "fast"
_NO_PROOF = "A detector cleaned this text, and detectors share their faults, so a low rate is no proof."
_MOST_PARTS = 200
_USUAL_SPLITS = ("source", "language", "lang", "domain", "subset")


def corpus_report(
    first: str | Path, second: str | Path | None = None, options: Options = _DEFAULTS
) -> Report:
    """The profile of `first` or, given `second`, the shift from one to the other."""
    inputs = [first] if second is None else [first, second]
    if inputs == ["-", "-"] or (
        "-" in inputs and (options.open_vocabulary or options.detector or options.evidence)
    ):
        raise CurateError(
            "This report reads its input twice, which a pipe can't give. Save the corpus as a file first."
        )
    lexicon = load_lexicon(options.lexicons) if options.lexicons else _lexicon_for(inputs)
    targets = [lexicon.group(name).name for name in options.targets or _targets_of(inputs[1:])]
    check_runs_among(inputs)
    corpora = [
        open_corpus(
            [path],
            text_column=options.text_column,
            on_error=options.on_error,
            encoding=options.encoding,
            quoting=options.quoting,
        )
        for path in inputs
    ]
    passes = Passes(corpora[0], lexicon, options.workers, options.seed, corpora[1] if corpora[1:] else None)
    earlier = _steps_behind(inputs)
    add_extras = _extras(passes, options, earlier)
    columns = corpora[0].schema.names
    if options.by is not None and not {options.by, options.by.partition(".")[0]} & set(columns):
        raise CurateError(f"{first} has no column {options.by!r} for --by. {suggest(options.by, columns)}")
    wants_rates = options.samples_flags and not options.detector and second is None
    detector = _quick_detector(earlier, lexicon) if wants_rates else None
    tally = _census(corpora[0], passes, options.by, bool(detector))
    if passes.second:
        tally += _census(passes.second, passes).as_after()
    scored = {pool: tally.samples.pop(pool) for pool in list(tally.samples) if pool.endswith("/scored")}
    names = _names(inputs)
    report = build_report(tally, lexicon, (), names[:1], names[1:], targets)
    verdicts: Verdicts = {}
    if detector and scored:
        report["flags"], verdicts = flag_rates(report, scored, detector)
        report["findings"].append(report["flags"]["finding"])
        report["limits"] = limits(report)
    add_extras(report, verdicts)
    if options.by is not None:
        if list(tally.table("by")) == [""]:
            raise CurateError(f"No row of {first} has a value in {options.by}. Give --by another column.")
        report["by"] = breakdown(tally, options.by, lexicon.groups)
    if second is None and first != "-":
        splits = [column for column in _USUAL_SPLITS if column in columns]
        report["next"] = list(next_steps(report, _reading(first, options), splits))
    for corpus in corpora:
        corpus.check_unchanged()
    return report


def run_report(run: RunFolder, options: Options = _DEFAULTS) -> Report:
    """The run's own report. Further sections come from replaying its ledger on its input."""
    report = stored_report(run)
    if not (options.open_vocabulary or options.detector or options.evidence):
        return report
    if options.evidence and report["definition"] != "tied":
        raise CurateError(
            f"{run.path} is from curate 0.1, whose counts can't be traced again. Give its input and its output."
        )
    lexicon = run.lexicon()
    run.check_ledger()
    passes = Passes(run.open_input(), lexicon, options.workers, options.seed, run=run)
    return _extras(passes, options, run.manifest.steps)(report, {})


def _steps_behind(inputs: Iterable[str | Path]) -> list[Mapping[str, object]]:
    """The steps of each run that one of these is, or is the output of."""
    paths = [Path(path).resolve() for path in inputs if path != "-"]
    runs = [
        folder
        for path in paths
        for folder in (path, *path.parents)
        if (folder == path or path.is_relative_to(folder / DATA)) and is_run(folder)
    ]
    return [step for run in runs for step in RunFolder.open(run).manifest.steps]


def _quick_detector(steps: Sequence[Mapping[str, object]], lexicon: Lexicon) -> Detector | None:
    """None for text that a detector has cleaned, where a low rate would pass for proof."""
    if cleaning_detectors(steps):
        say("No flag rates: a detector cleaned this text, so they would be low whether it did well or not.")
        return None
    try:
        return load_detector(_QUICK_DETECTOR, lexicon)
    except CurateError as error:
        say(f"No flag rates. {error}")
        return None


def _reading(corpus: str | Path, options: Options) -> list[str]:
    """The arguments with which another command reads the same corpus."""
    columns = [options.text_column] if isinstance(options.text_column, str) else options.text_column or ()
    flags = [
        *(("--lexicon", folder) for folder in options.lexicons),
        *(("--text-column", column) for column in columns),
        ("--encoding", options.encoding),
        ("--quoting", options.quoting),
        ("--on-error", options.on_error != _DEFAULTS.on_error and options.on_error),
    ]
    return [str(corpus), *(str(word) for flag in flags if flag[1] for word in flag)]


def _names(inputs: Sequence[str | Path]) -> list[str]:
    """The last part of each path, unless that would make two alike."""
    given = ["stdin" if path == "-" else str(path) for path in inputs]
    short = [Path(path).name or path for path in given]
    return short if len(set(short)) == len(short) else given


def _targets_of(inputs: Iterable[str | Path]) -> list[str]:
    steps = [step for path in inputs if is_run(path) for step in RunFolder.open(path).manifest.steps]
    return [name for step in steps for name in targets_of(step)]


def _lexicon_for(inputs: Iterable[str | Path]) -> Lexicon:
    """A run's output is counted for the groups that the run knew."""
    runs = [RunFolder.open(path) for path in inputs if is_run(path)]
    return runs[-1].lexicon() if runs else load_lexicon()


def _extras(
    passes: Passes, options: Options, steps: Sequence[Mapping[str, object]]
) -> Callable[[Report, Verdicts], Report]:
    """A function that adds the optional sections. The detector is loaded now, so that a wrong name fails early."""
    if not 0 < options.detector_fraction <= 1:
        raise CurateError(
            f"--detector-fraction is {options.detector_fraction}. Give a share above 0 and at most 1."
        )
    asked = Asked(options.detector or "", options.detector_fraction, options.llm_url)
    detector = other_detector(asked, passes.lexicon, steps) if options.detector else None

    def add(report: Report, verdicts: Verdicts) -> Report:
        if detector:
            report["second_opinion"] = second_opinion(passes, report, asked, detector)
            if cleaning_detectors(steps):
                report["second_opinion"]["finding"] += f" {_NO_PROOF}"
            report["limits"] = limits(report)
        if options.open_vocabulary:
            report["vocabulary"] = open_vocabulary(passes, report)
        if options.evidence:
            write_evidence(passes, options.evidence, verdicts)
            report["evidence"] = EVIDENCE
        return report

    return add


def _census(corpus: Corpus, passes: Passes, by: str | None = None, for_detector: bool = False) -> Tally:
    total, counter = Tally(), partial(_counter, passes.lexicon, passes.seed, by, for_detector)
    for tally in map_bundles(corpus, counter, passes.workers, "Counting"):
        total += tally
        _check_parts(total.table("by"), by)
    return total


def _labels(chunk: Chunk, by: str) -> list[str]:
    """Each row's value in a column, or at a path such as meta.source."""
    if by in chunk.table.column_names:
        return [label or "" for label in chunk.labels(by)]
    path = by.split(".")
    values: list[object] = list(rows_of(chunk.table.select(path[:1]), chunk.layout.json_fields))
    for name in path:
        values = [fields_of(value).get(name) for value in values]
    return ["" if value is None else str(value) for value in values]


def _check_parts(values: Sized, column: str | None) -> None:
    if len(values) > _MOST_PARTS:
        raise CurateError(
            f"The column {column} has more than {_MOST_PARTS} values. Give --by one with a few, such as a source."
        )


def _counter(lexicon: Lexicon, seed: int, by: str | None, for_detector: bool) -> Callable[[Bundle], Tally]:
    census, shortlist = Census(lexicon, seed), Shortlist()

    def count(bundle: Bundle) -> Tally:
        chunk = bundle.joined()
        facts = Facts(batch_of(chunk), lexicon)
        tally = census.tally_of(facts, (), shortlist)
        if by is not None:
            labels = _labels(chunk, by)
            _check_parts(set(labels), by)
            tally.add_counts({"by": census.counter.by_label(facts, labels)})
        if WEIGHT in chunk.table.column_names:
            tally.add_counts({"before": {"weighted": weighted_counts(facts, chunk.table[WEIGHT])}})
        if for_detector:
            tally.add_pools(candidates(facts, shortlist, seed))
        return bundle.placed_tally(tally)

    return count
