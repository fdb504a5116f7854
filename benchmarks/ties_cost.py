"""What judging ties, and sampling evidence and edits, add to a job's CPU time.

python benchmarks/ties_cost.py $CURATE_DATA/wikipedia/wiki.parquet --copies 5

Each job runs in this process with one worker, so that the parts are timed within the same run as the whole.
"""

import argparse
import io
import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from functools import cached_property
from pathlib import Path

from cpu_time import copy_seconds, cpu_seconds
from report_cost import write_copies

from curate.census.evidence import Evidence
from curate.census.facts import Facts
from curate.census.samples import EditSampler
from curate.cli.main import main as curate

JOBS = ("report --no-detector", "rg --group female", "sr --group female", "dg --group muslim")
spent = {"ties": 0.0, "evidence": 0.0, "edits to review": 0.0}


def timed(part, work):
    def run(*arguments):
        start = time.process_time()
        result = work(*arguments)
        spent[part] += time.process_time() - start
        return result

    return run


def run_command():
    with suppress(SystemExit), redirect_stdout(io.StringIO()):
        curate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parquet", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--jobs", nargs="*", default=JOBS)
    options = parser.parse_args()
    Facts._tied = cached_property(timed("ties", Facts._tied.func))
    Facts._tied.__set_name__(Facts, "_tied")
    Evidence.pools = timed("evidence", Evidence.pools)
    EditSampler._pools = timed("edits to review", EditSampler._pools)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus.parquet")
        write_copies(options.parquet, options.copies, corpus)
        copy = copy_seconds(str(corpus), Path(scratch, "copy"))
        print(f"plain copy: {copy:.1f} CPU-seconds")
        for number, job in enumerate(options.jobs):
            spent.update(dict.fromkeys(spent, 0.0))
            sys.argv = ["curate", *job.split(), str(corpus), "-o", f"{scratch}/{number}", "--workers", "1"]
            whole = cpu_seconds(run_command)
            if not spent["ties"]:
                sys.exit(f"{job} counted nothing in this process.")
            added = ", ".join(
                f"{part} {own / (whole - sum(spent.values())):+.1%}" for part, own in spent.items()
            )
            print(f"{job}: {whole:.1f} CPU-seconds, {whole / copy:.1f} times the copy; {added}", flush=True)


if __name__ == "__main__":
    main()
