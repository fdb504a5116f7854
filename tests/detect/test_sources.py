import hashlib

import pytest

from curate.base.errors import CurateError
from curate.detect.labels.rows import Row
from curate.detect.labels.wikipedia import (
    DATA,
    TEST_LABELS,
    Located,
    located_in,
    read_table,
    sentence_id,
    wikipedia_rows,
)
from rebuild.detector.labelled import training_labels


@pytest.fixture
def serve(server, tmp_path, monkeypatch):
    """Pins one source file in `tmp_path`, and serves `content` as that file."""

    def start(source, content):
        monkeypatch.delenv("CURATE_DATA", raising=False)
        monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("CURATE_GITHUB_MIRROR", server.url)
        server.files["/{repo}/{commit}/{path}".format(**source)] = content
        (tmp_path / "sources.tsv").write_text("\t".join(source) + "\n" + "\t".join(source.values()) + "\n")
        return tmp_path

    return start


def test_a_sentence_is_recovered_once_and_checked(serve, server):
    content, sentence = "Café. Women né here vote. End.".encode(), "Women né here vote.".encode()
    source = {"repo": "a/b", "commit": "c0", "path": "AA/x", "sha256": hashlib.sha256(content).hexdigest()}
    label = Located(
        sentence_id(sentence), "train", "pool", "female", "neutral", "T", "0", "7", str(len(sentence))
    )
    with pytest.raises(CurateError, match="not the pinned"):
        wikipedia_rows([label], serve(source, content + b"!"))
    assert wikipedia_rows([label], serve(source, content)) == [
        Row("Women né here vote.", "female", "neutral", "T", "pool")
    ]
    with pytest.raises(CurateError, match="does not hold the sentence"):
        wikipedia_rows([label._replace(offset="6")], serve(source, content))
    assert len(server.requests) == 2


@pytest.fixture(scope="module")
def shipped_labels():
    return [*training_labels(), *located_in(TEST_LABELS)]


@pytest.mark.parametrize("folder", ["wikiextractor_doc", "wikiextractor_doc_v3"])
def test_the_shipped_labels_are_recovered_from_a_real_source(serve, real_data, shipped_labels, folder):
    content = real_data(f"wikipedia/{folder}/AA/wiki_00").read_bytes()
    sources = read_table(DATA / "sources.tsv")
    number = [source["sha256"] for source in sources].index(hashlib.sha256(content).hexdigest())
    labels = [
        e._replace(source="0") for e in shipped_labels if e.source == str(number) and e.split == "train"
    ]
    rows = wikipedia_rows(labels, serve(sources[number], content))
    assert len(rows) == len(labels) > 100


def test_no_test_article_is_trained_on(shipped_labels):
    train, test = ({e.title for e in shipped_labels if e.split == split} for split in ("train", "test"))
    assert train and test and not train & test
