"""Kill a run at seeded random moments, resume it with any worker count, and compare it with an unbroken one.

python benchmarks/kills.py wiki.parquet [--kills 20] [--seed 0]
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from curate.base.hashing import file_sha256


def start(corpus: Path, output: Path, workers: int) -> subprocess.Popen[bytes]:
    command = ["rg", "--group", "female", corpus, "-o", output, "--workers", workers]
    return subprocess.Popen([sys.executable, "-m", "curate", *map(str, command)], stdout=subprocess.DEVNULL)


def hashes(folder: Path) -> dict[Path, str]:
    return {path.relative_to(folder): file_sha256(path) for path in folder.rglob("*") if path.is_file()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    draw, kills, runs = random.Random(arguments.seed), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        unbroken, broken = Path(folder, "unbroken"), Path(folder, "broken")
        began = time.perf_counter()
        if start(arguments.corpus, unbroken, 2).wait():
            sys.exit("The unbroken run failed.")
        whole = time.perf_counter() - began
        while kills < arguments.kills or broken.exists():
            process = start(arguments.corpus, broken, draw.randint(1, 3))
            try:
                code = process.wait(draw.uniform(0.1, 0.8) * whole if kills < arguments.kills else None)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                kills += 1
                continue
            if code:
                sys.exit(f"After {kills} kills, a resumed run failed.")
            if differing := {path for path, _ in hashes(broken).items() ^ hashes(unbroken).items()}:
                sys.exit(f"After {kills} kills, these files differ: {', '.join(map(str, differing))}")
            runs += 1
            shutil.rmtree(broken)
    print(f"{kills} kills over {runs} runs: every file equals the unbroken run's, byte for byte.")


if __name__ == "__main__":
    main()
