"""What the default report adds to a run, and what `curate report` costs beside a plain copy.

python benchmarks/report_cost.py $CURATE_DATA/wikipedia/wiki.parquet --copies 5

The baseline is the same run with no census, no report files, and lexicons without attributes, so that the
scan's search for attributes is charged to the report too. Each figure is the best of the repeats.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from curate.base.paths import shipped

WITHOUT_REPORT = "CURATE_BENCHMARK_WITHOUT_REPORT"

# At the top level, since each worker imports this file again.
if os.environ.get(WITHOUT_REPORT):
    from unittest import mock

    from curate.census.census import Census
    from curate.census.tally import Tally
    from curate.store.writing import finish

    mock.patch.object(Census, "tally", lambda *_: Tally()).start()
    for name in ("build_report", "write_report", "dataset_card"):
        mock.patch.object(finish, name, lambda *_: "").start()


def run_once(corpus: str, job: str, output: str, lexicons: str, workers: str) -> None:
    from curate.run.job import Job, Step
    from curate.run.runner import run_job

    run_job(Job([corpus], [Step(*job.split("-"))], output, lexicons=[Path(lexicons)]), int(workers))


def timed(command: list[object], without_report: bool = False) -> tuple[float, float]:
    """Wall seconds, and the CPU seconds of the command with its workers."""
    environment = os.environ | ({WITHOUT_REPORT: "1"} if without_report else {})
    used, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(
        [sys.executable, *map(str, command)], env=environment, check=True, stdout=subprocess.DEVNULL
    )
    wall, now = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, now.ru_utime + now.ru_stime - used.ru_utime - used.ru_stime


def plain_copy(corpus: Path, target: Path) -> tuple[float, float]:
    start, used = time.perf_counter(), time.process_time()
    pq.write_table(pq.read_table(corpus, use_threads=False), target, compression="zstd")
    return time.perf_counter() - start, time.process_time() - used


def write_copies(source: Path, copies: int, target: Path) -> None:
    """Each copy's sentences end in a word of its own, so that no score can be cached."""
    file = pq.ParquetFile(source)
    with pq.ParquetWriter(target, file.schema_arrow, compression="zstd") as writer:
        for copy in range(copies):
            for group in range(file.num_row_groups):
                table = file.read_row_group(group)
                texts = pc.replace_substring_regex(table["text"], r"([a-z]{4})\.(\s|$)", rf"\1 v{copy}.\2")
                place = table.schema.get_field_index("text")
                writer.write_table(table.set_column(place, table.field(place), texts) if copy else table)


def write_bare_lexicons(folder: Path) -> None:
    folder.mkdir()
    for path in shipped("lexicons").glob("*.toml"):
        (folder / path.name).write_text(path.read_text("utf-8").partition("\n[stereotypical]")[0], "utf-8")


def best(times: list[tuple[float, float]]) -> tuple[float, float]:
    return min(wall for wall, _ in times), min(cpu for _, cpu in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parquet", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--jobs", nargs="*", default=["dg-muslim", "rg-female", "sr-female"])
    options = parser.parse_args()
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as scratch:
        corpus, out, bare = (Path(scratch, name) for name in ("corpus.parquet", "out", "bare"))
        write_copies(options.parquet, options.copies, corpus)
        write_bare_lexicons(bare)

        def run(job: str, without_report: bool) -> tuple[float, float]:
            shutil.rmtree(out, ignore_errors=True)
            lexicons = bare if without_report else shipped("lexicons")
            return timed([__file__, "--once", corpus, job, out, lexicons, options.workers], without_report)

        def show(name: str, measured: list[tuple[float, float]], baseline: list[tuple[float, float]]) -> None:
            (wall, cpu), (base_wall, base_cpu) = best(measured), best(baseline)
            print(
                f"{name}: wall {wall:.1f} s against {base_wall:.1f} s ({wall / base_wall:.2f} times), "
                f"CPU {cpu:.1f} s against {base_cpu:.1f} s ({cpu / base_cpu:.2f} times)",
                flush=True,
            )

        report = [
            "-m",
            "curate",
            "report",
            "--no-detector",
            corpus,
            "-o",
            Path(scratch, "report"),
            "--workers",
            options.workers,
        ]
        pairs = [(timed(report), plain_copy(corpus, Path(scratch, "copy"))) for _ in range(options.repeats)]
        show("curate report, against the plain copy", *map(list, zip(*pairs, strict=True)))
        for job in options.jobs:
            pairs = [(run(job, False), run(job, True)) for _ in range(options.repeats)]
            show(f"{job}, against the same with no report", *map(list, zip(*pairs, strict=True)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--once"]:
        run_once(*sys.argv[2:])
    else:
        main()
