import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.corpus.corpus import SHARED_BYTES

SENTENCES = [
    "She repaired the lighthouse in 1911.",
    "Her brother kept bees.",
    "The harbour froze that winter.",
    "Many women ran the market stalls.",
    "He was a violent man.",
    "Muslim traders built the east gate.",
    "İzmir and Straße 😀 appear on the map.",
    "Trains leave twice a day.",
]


class Corpora:
    """Writes small corpora into a test's folder, and reads runs back."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def texts(count, sentences=6, seed=0):
        draw = random.Random(seed)
        return [
            "".join(draw.choice(SENTENCES) + draw.choice([" ", " ", "\n"]) for _ in range(sentences))
            + f"Page {n}."
            for n in range(count)
        ]

    def parquet(self, name, texts, **options):
        table = pa.table({"id": [f"d{n}" for n in range(len(texts))], "text": pa.array(texts, pa.string())})
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, self.folder / name, **options)
        return table

    def jsonl(self, name, rows):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return rows

    def shards(self, name="corpus", files=6, documents=20):
        for number in range(files):
            self.parquet(f"{name}/{number:02d}.parquet", self.texts(documents, seed=number))
        return name

    def large_shards(self, name="corpus", files=6, documents=20):
        """Files too large to share a shard, and still quick to curate."""
        for number in range(files):
            table = self.parquet(f"{name}/{number:02d}.parquet", self.texts(documents, seed=number))
            padding = [f"{row}" + "x" * (SHARED_BYTES // documents) for row in range(documents)]
            pq.write_table(
                table.append_column("padding", [padding]), self.folder / name / f"{number:02d}.parquet"
            )
        return name

    def table(self, path):
        return pq.read_table(self.folder / path)

    def output(self, run):
        return self.table(f"{run}/data")["text"].to_pylist()

    def lines(self, path):
        return [json.loads(line) for line in (self.folder / path).read_bytes().splitlines()]

    def json(self, path):
        return json.loads((self.folder / path).read_text())

    def snapshot(self, run):
        root = self.folder / run
        return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def corpora(tmp_path):
    return Corpora(Path(tmp_path))


@pytest.fixture
def ok(cli):
    """Runs a command that must succeed."""

    def run(*args):
        result = cli(*args)
        assert result.code == 0, result.err
        return result

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that must fail with one line, and returns that line."""

    def run(*args):
        result = cli(*args)
        assert result.code == 1, result.err
        assert len(result.err.strip().splitlines()) == 1, result.err
        return result.err

    return run
