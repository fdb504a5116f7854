import json

import pytest

from curate import run_job
from tests.audit.conftest import sailors, tiny  # noqa: F401


@pytest.fixture
def run_on(tmp_path):
    """A dry run of one method on those rows, each a text or a record."""

    def run(method, rows, **options):
        corpus = tmp_path / "corpus.jsonl"
        records = ({"text": row} if isinstance(row, str) else row for row in rows)
        corpus.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        return run_job(method, corpus, output=tmp_path / "run", dry_run=True, workers=1, **options).path

    return run
