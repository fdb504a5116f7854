"""Time and memory of whole commands, each as a ratio to a plain copy of the same file in the same run.

python benchmarks/speed.py wiki.parquet [jobs] [workers] [growth] [peer] [--copies 5] [--rounds 3]
"""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import curate
from curate.base.machine import usable_cores
from curate.text.scan.sentences import split

MAIN_JOB = "dg --group muslim"
JOBS = (MAIN_JOB, "rg --group female", "sr --group female", "dg --group female", "report --no-detector")
FAST_JOBS = tuple(f"{job} --detector fast" for job in JOBS if job.startswith("dg"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The resident peak of the largest process.
    megabytes: float


def altered_copies(source: Path, copies: int, folder: Path) -> Path:
    """One file of `copies` copies. Each sentence of a later copy ends in that copy's own number."""
    target = folder / f"{copies}-copies.parquet"
    if not target.exists():
        file = pq.ParquetFile(source)
        with pq.ParquetWriter(target, file.schema_arrow, compression="zstd") as writer:
            groups = [file.read_row_group(group) for group in range(file.num_row_groups)]
            pieces = [[_cut_before_stops(text) for text in table["text"].to_pylist()] for table in groups]
            for copy in range(copies):
                mark = f" ({copy})" if copy else ""
                for table, own in zip(groups, pieces, strict=True):
                    texts = pa.array(map(mark.join, own), table["text"].type)
                    writer.write_table(table.set_column(table.column_names.index("text"), "text", texts))
    return target


def _cut_before_stops(text: str) -> list[str]:
    cuts = [start + len(text[start:end].rstrip(".!?\"')")) for start, end in split(text)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def plain_copy(source: Path, folder: Path) -> float:
    """Seconds for a single-threaded read and zstd write: the median of three."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        pq.write_table(pq.read_table(source, use_threads=False), folder / "copy.parquet", compression="zstd")
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def measure(command: Sequence[str | Path], output: Path) -> Cost:
    shutil.rmtree(output, ignore_errors=True)
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                peak = max(peak, *map(_peak_bytes, [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read())
    return Cost(seconds, peak / 1e6)


def _peak_bytes(process: psutil.Process) -> int:
    """Linux's own high-water mark, so that no peak falls between two looks."""
    lines = Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8").splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))


def spread(values: Iterable[float], digits: int = 1) -> str:
    """The median, then the lowest and the highest."""
    ordered = sorted(values)
    return f"{statistics.median(ordered):.{digits}f} ({ordered[0]:.{digits}f}-{ordered[-1]:.{digits}f})"


class Benchmark:
    def __init__(self, source: Path, copies: int, rounds: int, folder: Path, timed: Sequence[str]) -> None:
        self.source, self.copies, self.rounds, self.folder = source, copies, rounds, folder
        self.timed = timed

    def corpus(self, copies: int) -> Path:
        return altered_copies(self.source, copies, self.folder)

    def cost(self, job: str, copies: int) -> Cost:
        output = self.folder / "out"
        command = [sys.executable, "-m", "curate", *job.split(), self.corpus(copies), "-o", output]
        return measure(command, output)

    def jobs(self) -> None:
        """Each job follows a copy of its own, since a shared machine's pace drifts within minutes."""
        for job in self.timed:
            pairs = [
                (plain_copy(self.corpus(self.copies), self.folder), self.cost(job, self.copies))
                for _ in range(self.rounds)
            ]
            print(
                f"{job}: {spread(cost.seconds for _, cost in pairs)} s, "
                f"{spread(cost.seconds / copy for copy, cost in pairs)} x copy, "
                f"{max(cost.megabytes for _, cost in pairs):.0f} MB; copy {spread(copy for copy, _ in pairs)} s"
            )

    def workers(self) -> None:
        pairs = [
            [self.cost(f"{MAIN_JOB} --workers {count}", self.copies).seconds for count in (1, 2)]
            for _ in range(self.rounds)
        ]
        print(f"{MAIN_JOB}: two workers are {spread((one / two for one, two in pairs), 2)} times as fast")

    def growth(self) -> None:
        for job in JOBS[:2]:
            small, large = self.cost(job, 1), self.cost(job, 10)
            print(
                f"{job}, 1 copy to 10: {small.seconds:.1f} to {large.seconds:.1f} s "
                f"({large.seconds / small.seconds:.1f} x), {small.megabytes:.0f} to {large.megabytes:.0f} MB "
                f"({large.megabytes / small.megabytes:.2f} x)"
            )

    def peer(self) -> None:
        output, script = self.folder / "out", Path(__file__).with_name("datatrove_peer.py")
        table, shares, cores = pq.read_table(self.corpus(1)), self.folder / "shares", usable_cores()
        shares.mkdir()
        for core in range(cores):
            pq.write_table(table.take(list(range(core, len(table), cores))), shares / f"{core}.parquet")
        ours = self.cost(MAIN_JOB, 1).seconds
        print(f"{MAIN_JOB}, one copy: {ours:.1f} s")
        for flags in ([], ["--prefilter"]):
            peer = measure([sys.executable, script, shares, output, *flags], output).seconds
            print(f"{' '.join(['datatrove', *flags])}: {peer:.1f} s, {peer / ours:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", default=["jobs"], help="any of: jobs workers growth peer")
    parser.add_argument("--copies", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3, help="times to repeat jobs and workers")
    parser.add_argument("--job", action="append", default=[], help='time only this, such as "dg --group all"')
    arguments = parser.parse_args()
    # Models are fetched and modules compiled once for each machine, which is no part of a job's cost.
    compileall.compile_dir(curate.__path__[0], quiet=1)
    subprocess.run([sys.executable, "-m", "curate", "fetch", "models"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        timed = arguments.job or (*JOBS, *FAST_JOBS)
        benchmark = Benchmark(arguments.corpus, arguments.copies, arguments.rounds, Path(folder), timed)
        for name in arguments.parts:
            getattr(benchmark, name)()


if __name__ == "__main__":
    main()
