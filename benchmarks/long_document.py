"""Peak memory of a run on one long document, in each format.

    python benchmarks/long_document.py [--megabytes 50] [--text ascii emoji] [--formats jsonl txt] [-- --mirror]

One emoji makes Python hold the whole document at four bytes a character, which is the worst case.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FORMATS = ("parquet", "jsonl", "json", "csv", "txt")
OPENINGS = {"ascii": "", "emoji": "Look \N{GRINNING FACE}. "}
FILLER = "The river runs past the old mill, and then turns east toward the sea. "


def save(path: Path, opening: str, megabytes: int) -> None:
    passage = FILLER * 30 + 'She called it "home". '
    text = opening + passage * (megabytes * 10**6 // len(passage) + 1)
    if path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.table({"text": [text]}), path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), (1, text)])
        elif path.suffix == ".txt":
            file.write(text)
        else:
            record = {"text": text}
            json.dump([record] if path.suffix == ".json" else record, file, ensure_ascii=False)


def peak_megabytes(format: str, opening: str, megabytes: int, options: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"a.{format}")
        # In another process, because a child's peak starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(save, path, opening, megabytes).result()
        command = ["rg", "--group", "female", str(path), "-o", f"{folder}/out", "--workers", "1", *options]
        process = subprocess.Popen(
            [sys.executable, "-m", "curate", *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: curate {' '.join(command)}")
    return usage.ru_maxrss * 1024 // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--text", nargs="+", choices=OPENINGS, default=list(OPENINGS))
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("options", nargs="*", help="more options for curate rg")
    asked = parser.parse_args()
    print(f"a short document: {peak_megabytes('parquet', '', 0, asked.options)} MB")
    for format in asked.formats:
        for kind in asked.text:
            peak = peak_megabytes(format, OPENINGS[kind], asked.megabytes, asked.options)
            print(f"{format}, {kind}: {peak} MB", flush=True)


if __name__ == "__main__":
    main()
