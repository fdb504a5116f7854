"""What `curate balance` reaches, what it does to the withheld attributes, and what it costs.

python benchmarks/balance.py goals FOLDER      each group on each corpus, by drops and by weights
python benchmarks/balance.py methods FOLDER    beside DG with associations, RG and SR
python benchmarks/balance.py time FOLDER       CPU time against `dg --associations`
python benchmarks/balance.py memory FOLDER     the peak at once and at ten times the input

Shares come from a fresh count of each output. Finished runs in FOLDER are kept, so a stopped benchmark resumes.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow.parquet as pq
from report_cost import write_copies

from curate import open_run, run_job
from curate.census.facts import Facts
from curate.compare.profile import Options, corpus_report
from curate.corpus.corpus import open_corpus
from curate.detect.neural.confirmed import Confirmed
from curate.report.goals.sentences import options as loosened_options
from curate.report.pages.formatting import percent, signed
from curate.text.lexicon.groups import is_withheld

CORPORA = {"wiki": "wikipedia/wiki.parquet", "web": "web/web.jsonl.gz"}
GROUPS = ("muslim", "black", "female", "immigrant")
# By group, its sentences, s and t.
Counts = dict[str, tuple[float, float, float]]


def path_of(corpus: str) -> Path:
    return Path(os.environ["CURATE_DATA"], CORPORA[corpus])


@contextmanager
def counting_only(withheld: bool) -> Iterator[None]:
    """s and t count only the withheld attributes, or only the others."""
    leaning = Facts.leaning

    def limited(facts: Facts, side: int, _: object = None) -> Any:
        chosen = [is_withheld(attribute.name) == withheld for attribute in facts.lexicon.attributes]
        return leaning(facts, side, np.array(chosen))

    with mock.patch.object(Facts, "leaning", limited):
        yield


@contextmanager
def remembered_scores() -> Iterator[None]:
    """A sentence's score depends on nothing else, so several runs can share it."""
    score, known = Confirmed.score, dict[tuple[str, str, bool], Any]()

    def remembering(detector: Confirmed, sentences: list[str], group: str) -> list[Any]:
        keys = [(text, group, detector.small.reads_associations) for text in sentences]
        new = [key for key in dict.fromkeys(keys) if key not in known]
        known.update(zip(new, score(detector, [key[0] for key in new], group), strict=True))
        return [known[key] for key in keys]

    with mock.patch.object(Confirmed, "score", remembering):
        yield


def counted(path: Path, note: Path, withheld: bool = False) -> Counts:
    """As `curate report` counts it, by weight if it has weights. `note` keeps the result."""
    if not note.exists():
        with counting_only(withheld) if withheld else nullcontext():
            report = corpus_report(path, options=Options(workers=1))
        plain = {name: group["before"] for name, group in report["groups"].items()}
        groups: Any = report["weighted"]["groups"] if "weighted" in report else plain
        kinds = ("sentences", "stereotype", "anti_stereotype")
        note.write_text(
            json.dumps({name: [own[kind] for kind in kinds] for name, own in groups.items()}),
            encoding="utf-8",
        )
    return dict(json.loads(note.read_text(encoding="utf-8")))


def share(counts: Counts, group: str) -> float | None:
    _, s, t = counts[group]
    return s / (s + t) if s + t else None


def change(before: Counts, after: Counts, group: str) -> str:
    return f"{percent(share(before, group))} to {percent(share(after, group))}"


def worst_shift(before: Counts, after: Counts, target: str) -> str:
    pairs = {name: (share(before, name), share(after, name)) for name in before if name != target}
    shifts = {
        name: 100 * (new - old) for name, (old, new) in pairs.items() if old is not None and new is not None
    }
    name = max(shifts, key=lambda own: abs(shifts[own]))
    return f"{signed(shifts[name], 2)} ({name})" if shifts[name] else "0"


def worst_loss(before: Counts, after: Counts) -> str:
    losses = {name: 1 - after[name][0] / own[0] for name, own in before.items() if own[0]}
    name = max(losses, key=losses.__getitem__)
    return f"{percent(losses[name])} ({name})" if losses[name] > 0 else "0"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def made(folder: Path, method: str, corpus: str, group: str, suffix: str = "", **settings: Any) -> Path:
    output = folder / "-".join([corpus, method, group, *settings, *filter(None, [suffix])])
    if not (output / "report.json").exists():
        run_job(method, path_of(corpus), group=group, output=output, workers=1, **settings)
    return output


def goals(folder: Path, corpora: list[str], groups: list[str]) -> None:
    row(
        "corpus",
        "group",
        "by",
        "share",
        "standing",
        "worst shift",
        "worst loss",
        "cost",
        "withheld",
        "s, t",
        "worst",
    )
    for corpus in corpora:
        before = counted(path_of(corpus), folder / f"{corpus}.json")
        held_before = counted(path_of(corpus), folder / f"{corpus}-withheld.json", withheld=True)
        for group, settings in ((group, own) for group in groups for own in ({}, {"weights": True})):
            with remembered_scores():
                run = made(folder, "balance", corpus, group, **settings)
                with counting_only(withheld=False):
                    blind = made(folder, "balance", corpus, group, "blind", **settings)
            after = counted(run / "data", run.with_suffix(".json"))
            held = counted(blind / "data", blind.with_suffix(".json"), withheld=True)
            report = open_run(run).report()
            goal, dropped = report["steps"][0]["goal"], report["steps"][0]["dropped_sentences"]
            row(
                corpus,
                group,
                "weights" if settings else "drops",
                change(before, after, group),
                "; ".join([goal["standings"][group], *map(loosened_options, goal["loosened"])]),
                worst_shift(before, after, group),
                worst_loss(before, after),
                percent(report["weighted"]["effective_documents"] / report["weighted"]["documents"])
                if settings
                else dropped,
                change(held_before, held, group),
                " to ".join("{:.3g}:{:.3g}".format(*own[group][1:]) for own in (held_before, held)),
                worst_shift(held_before, held, group),
            )


def methods(folder: Path, corpora: list[str], groups: list[str]) -> None:
    row("corpus", "group", "method", "sentences edited", "bytes lost", "share", "worst shift", "worst loss")
    compared: list[tuple[str, dict[str, Any]]] = [
        ("balance", {}),
        ("balance", {"weights": True}),
        ("dg", {"associations": True}),
        ("rg", {}),
        ("sr", {}),
    ]
    for corpus in corpora:
        before = counted(path_of(corpus), folder / f"{corpus}.json")
        for group, (method, settings) in ((group, own) for group in groups for own in compared):
            run = made(folder, method, corpus, group, **settings)
            after, report = counted(run / "data", run.with_suffix(".json")), open_run(run).report()
            sizes = report["corpus"]["before"], report["corpus"]["after"]
            row(
                corpus,
                group,
                " --".join([method, *settings]),
                report["steps"][0]["edited_sentences"],
                sizes[1] and sizes[0]["bytes"] - sizes[1]["bytes"],
                change(before, after, group),
                worst_shift(before, after, group),
                worst_loss(before, after),
            )


def measured(output: Path, *arguments: object) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one command, in a process of its own, with nothing remembered."""
    command = [
        sys.executable,
        "-m",
        "curate",
        *map(str, arguments),
        "--workers",
        "1",
        "--overwrite",
        "-o",
        str(output),
    ]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def time(folder: Path, corpora: list[str], groups: list[str]) -> None:
    row("corpus", "group", "dg --associations, s", "balance, s", "ratio", "balance --weights, s", "ratio")
    commands = (("dg", "--associations"), ("balance",), ("balance", "--weights"))
    for corpus, group in ((corpus, group) for corpus in corpora for group in groups):
        seconds = []
        for method, *flags in commands:
            output = folder / "-".join([corpus, method, group, *(flag[2:] for flag in flags)])
            seconds.append(measured(output, method, *flags, "-g", group, path_of(corpus))[0])
        cells = (cell for own in seconds[1:] for cell in (f"{own:.1f}", f"{own / seconds[0]:.2f}"))
        row(corpus, group, f"{seconds[0]:.1f}", *cells)


def memory(folder: Path, corpora: list[str], groups: list[str]) -> None:
    row("corpus", "group", "by", "MB at once", "MB at ten times", "ratio")
    for corpus in corpora:
        source, inputs = folder / f"{corpus}.parquet", [folder / f"{corpus}-{n}.parquet" for n in (1, 10)]
        chunks = open_corpus([path_of(corpus)])
        with pq.ParquetWriter(source, chunks.schema) as writer:
            for chunk in chunks.chunks():
                writer.write_table(chunk.table)
        for copies, path in zip((1, 10), inputs, strict=True):
            write_copies(source, copies, path)
        for group, flags in ((group, own) for group in groups for own in ([], ["--weights"])):
            once, tenfold = (
                measured(folder / "peak", "balance", *flags, "-g", group, own)[1] for own in inputs
            )
            row(
                corpus,
                group,
                "weights" if flags else "drops",
                round(once),
                round(tenfold),
                f"{tenfold / once:.2f}",
            )


def main() -> None:
    parts = {part.__name__: part for part in (goals, methods, time, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--groups", nargs="+", default=list(GROUPS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    parts[options.part](options.folder, options.corpora, options.groups)


if __name__ == "__main__":
    main()
