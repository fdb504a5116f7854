import json

import pytest

from curate.base.errors import CurateError
from curate.corpus.corpus import open_corpus
from curate.corpus.formats.common.jsonlines import rows_of


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text, or records as JSONL, and returns the path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    """Every row of the inputs, as Python values."""

    def rows(*inputs, **options):
        corpus = open_corpus(inputs, **options)
        return [row for chunk in corpus.chunks() for row in rows_of(chunk.table, chunk.layout.json_fields)]

    return rows


@pytest.fixture
def refusal(read):
    """The one line with which reading the inputs stops."""

    def message(*inputs, **options):
        with pytest.raises(CurateError) as caught:
            read(*inputs, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message


@pytest.fixture
def shrink(monkeypatch):
    """Sets a limit in every module that uses it, so that small files stand for large ones."""
    import sys

    from curate.corpus.formats.table import own_formats

    list(own_formats())

    def set_limits(**limits):
        for name, module in list(sys.modules.items()):
            for limit in limits.keys() & vars(module).keys() if name.startswith("curate.corpus") else ():
                monkeypatch.setattr(module, limit, limits[limit])

    return set_limits
