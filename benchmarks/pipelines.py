"""CPU time of the datatrove step and the `datasets` helper, as multiples of the command's on the same text.

python benchmarks/pipelines.py CORPUS.parquet [METHOD GROUP]

Each is a fresh process with one worker, which reads the Parquet file and writes its result to disk.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import curate


def in_datatrove(corpus: Path, curator: curate.Curator) -> None:
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import ParquetReader
    from datatrove.pipeline.writers import ParquetWriter

    reader = ParquetReader(str(corpus.parent), glob_pattern=corpus.name)
    step = curate.DatatroveStep(curator, tallies="tallies")
    LocalPipelineExecutor([reader, step, ParquetWriter("out", compression="zstd")]).run()
    curator.report(step.tally(), "report")


def in_datasets(corpus: Path, curator: curate.Curator) -> None:
    from datasets import Dataset

    dataset = Dataset.from_parquet(str(corpus), cache_dir="cache")
    curator.report(curate.curate_dataset(dataset, curator)[1], "report")


PIPELINES = {"datatrove": in_datatrove, "datasets": in_datasets}


def cpu_seconds(*arguments: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(corpus: Path, method: str = "dg", group: str = "muslim", pipeline: str | None = None) -> None:
    if pipeline:
        PIPELINES[pipeline](corpus, curate.Curator(method, group=group))
        return
    command = cpu_seconds("-m", "curate", method, "--group", group, corpus, "--workers", "1")
    print(f"command    {command:5.1f} s")
    for name in PIPELINES:
        own = cpu_seconds(Path(__file__).resolve(), corpus, method, group, name)
        print(f"{name:10} {own:5.1f} s  {own / command:.2f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
