import subprocess
import sys
from pathlib import Path

import pytest

from curate.base.errors import CurateError
from curate.base.paths import cache_dir
from curate.text.mentions import parser
from curate.text.mentions.parser import Parser


@pytest.fixture
def empty_cache(tmp_path, monkeypatch, server):
    """Yields the real archive, with an empty cache and the local server as the channel."""
    Parser().prepare()
    archive = cache_dir() / parser._ARCHIVE
    if not archive.exists():
        pytest.skip("the model is installed as a package, so nothing is fetched")
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path))
    monkeypatch.setenv("CURATE_CONDA_MIRROR", server.url)
    return archive


def test_the_model_is_fetched_once(empty_cache, server, tmp_path):
    server.files[f"/noarch/{empty_cache.name}"] = empty_cache.read_bytes()
    folder = Parser().prepare()
    assert folder.startswith(str(tmp_path))
    assert Parser().prepare() == Parser(folder).prepare() == folder
    assert len(server.requests) == 1


def test_a_damaged_model_is_unpacked_again_with_no_network(empty_cache, server, tmp_path):
    (tmp_path / empty_cache.name).write_bytes(empty_cache.read_bytes())
    weights = Path(Parser().prepare(), "tagger/model")
    whole = weights.read_bytes()
    weights.write_bytes(whole[:100])
    Parser().prepare()
    assert weights.read_bytes() == whole
    assert not server.requests


def test_a_failed_fetch_says_what_to_save_where(empty_cache, server):
    with pytest.raises(CurateError, match=rf"save that file as .*{empty_cache.name}"):
        Parser().prepare()
    server.files[f"/noarch/{empty_cache.name}"] = b"something else"
    with pytest.raises(CurateError, match="sha256"):
        Parser().prepare()


def test_an_unknown_model_is_refused():
    with pytest.raises(CurateError, match="--spacy-model"):
        Parser("xx_no_such_model").prepare()


def test_parsing_leaves_the_vocabulary_as_it_was():
    def size_after(prefix):
        texts = [f"The {prefix}{number} fell." for number in range(100)]
        sizes = [len(doc.vocab.strings) for doc in Parser().parse(texts, syntax=False)]
        assert len(sizes) == len(texts)
        return sizes[-1]

    assert size_after("blick") == size_after("wug") == size_after("dax")


def test_torch_is_not_imported():
    code = "import sys, curate.text.mentions.parser as p; list(p.Parser().parse(['Go.']))"
    code += "; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
