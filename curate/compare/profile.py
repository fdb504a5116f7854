"""`curate report`: the report of one corpus, of two, or of a finished run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from curate.base.errors import CurateError
from curate.base.traits import targets_of
from curate.census.census import Census
from curate.census.samples import Shortlist
from curate.census.tally import Tally
from curate.compare.passes import Passes
from curate.compare.second_opinion import Asked, other_detector, second_opinion
from curate.compare.vocabulary import open_vocabulary
from curate.corpus.corpus import Corpus, open_corpus
from curate.report.build import build_report
from curate.report.model import Report
from curate.report.stored import load_report
from curate.run.bundle import Bundle
from curate.run.workers.executor import map_bundles
from curate.store.folder import RunFolder, check_runs_among, is_run
from curate.store.names import REPORT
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
    text_column: str | None = None
    on_error: str = "stop"
    seed: int = 0
    workers: int | None = None
    encoding: str | None = None
    quoting: str | None = None
    llm_url: str | None = None


_DEFAULTS = Options()


def corpus_report(
    first: str | Path, second: str | Path | None = None, options: Options = _DEFAULTS
) -> Report:
    """The profile of `first` or, given `second`, the shift from one to the other."""
    inputs = [first] if second is None else [first, second]
    if inputs == ["-", "-"] or ("-" in inputs and (options.open_vocabulary or options.detector)):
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
    add_extras = _extras(passes, options, steps=())
    tally = _census(corpora[0], passes)
    if passes.second:
        tally += _census(passes.second, passes).as_after()
    names = _names(inputs)
    report = add_extras(build_report(tally, lexicon, (), names[:1], names[1:], targets))
    for corpus in corpora:
        corpus.check_unchanged()
    return report


def run_report(run: RunFolder, options: Options = _DEFAULTS) -> Report:
    """The run's own report. Further sections come from replaying its ledger on its input."""
    report = stored_report(run)
    if not (options.open_vocabulary or options.detector):
        return report
    lexicon = run.lexicon()
    run.check_ledger()
    passes = Passes(run.open_input(), lexicon, options.workers, options.seed, run=run)
    return _extras(passes, options, run.manifest.steps)(report)


def stored_report(run: RunFolder) -> Report:
    return load_report(run.path / REPORT)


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
) -> Callable[[Report], Report]:
    """A function that adds the optional sections. The detector is loaded now, so that a wrong name fails early."""
    if not 0 < options.detector_fraction <= 1:
        raise CurateError(
            f"--detector-fraction is {options.detector_fraction}. Give a share above 0 and at most 1."
        )
    asked = Asked(options.detector or "", options.detector_fraction, options.llm_url)
    detector = other_detector(asked, passes.lexicon, steps) if options.detector else None

    def add(report: Report) -> Report:
        if detector:
            report["second_opinion"] = second_opinion(passes, report, asked, detector)
        if options.open_vocabulary:
            report["vocabulary"] = open_vocabulary(passes, report)
        return report

    return add


def _census(corpus: Corpus, passes: Passes) -> Tally:
    total = Tally()
    for tally in map_bundles(
        corpus, partial(_counter, passes.lexicon, passes.seed), passes.workers, "Counting"
    ):
        total += tally
    return total


def _counter(lexicon: Lexicon, seed: int) -> Callable[[Bundle], Tally]:
    census, shortlist = Census(lexicon, seed), Shortlist()

    def count(bundle: Bundle) -> Tally:
        return bundle.placed_tally(census.tally(batch_of(bundle.joined()), shortlist=shortlist))

    return count
