import csv
import gzip
import hashlib

import pytest

from curate.base.errors import CurateError
from curate.detect.labels import LABELS, Row
from curate.detect.sources import DATA, LABEL_FILES, Located, read_table, sentence_id, wikipedia_rows
from curate.detect.training.recast import RECAST_TABLE, Recast, recast_answers


@pytest.fixture
def serve(server, tmp_path, monkeypatch):
    """Pins one source file and its labels in `tmp_path`, and serves `content` as that file."""

    def start(source, labels, content):
        monkeypatch.delenv("CURATE_DATA", raising=False)
        monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("CURATE_GITHUB_MIRROR", server.url)
        server.files["/{repo}/{commit}/{path}".format(**source)] = content
        tables = {"sources.tsv": [list(source), source.values()], LABEL_FILES[0]: [Located._fields, *labels]}
        for name, rows in (tables | {LABEL_FILES[1]: []}).items():
            with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "wt", newline="") as file:
                csv.writer(file, delimiter="\t").writerows(rows)
        return tmp_path

    return start


def test_a_sentence_is_recovered_once_and_checked(serve, server):
    content, sentence = "Café. Women né here vote. End.".encode(), "Women né here vote.".encode()
    source = {"repo": "a/b", "commit": "c0", "path": "AA/x", "sha256": hashlib.sha256(content).hexdigest()}
    label = Located(
        sentence_id(sentence), "train", "pool", "female", "neutral", "T", "0", "7", str(len(sentence))
    )
    with pytest.raises(CurateError, match="not the pinned"):
        wikipedia_rows("train", serve(source, [label], content + b"!"))
    assert wikipedia_rows("train", serve(source, [label], content)) == [
        Row("Women né here vote.", "female", "neutral", "T", "pool")
    ]
    with pytest.raises(CurateError, match="does not hold the sentence"):
        wikipedia_rows("train", serve(source, [label._replace(offset="6")], content))
    assert len(server.requests) == 2


@pytest.fixture(scope="module")
def shipped_labels():
    return [Located(**fields) for name in LABEL_FILES for fields in read_table(DATA / name)]


@pytest.mark.parametrize("folder", ["wikiextractor_doc", "wikiextractor_doc_v3"])
def test_the_shipped_labels_are_recovered_from_a_real_source(serve, real_data, shipped_labels, folder):
    content = real_data(f"wikipedia/{folder}/AA/wiki_00").read_bytes()
    sources = read_table(DATA / "sources.tsv")
    number = [source["sha256"] for source in sources].index(hashlib.sha256(content).hexdigest())
    labels = [
        e._replace(source="0") for e in shipped_labels if e.source == str(number) and e.split == "train"
    ]
    rows = wikipedia_rows("train", serve(sources[number], labels, content))
    assert len(rows) == len(labels) > 100


def test_no_test_article_is_trained_on(shipped_labels):
    train, test = ({e.title for e in shipped_labels if e.split == split} for split in ("train", "test"))
    assert train and test and not train & test


def test_a_recast_sentence_is_recovered_with_its_new_word(serve):
    content, sentence = "Café. Né, they vote.".encode(), "Né, they vote.".encode()
    source = {"repo": "a/b", "commit": "c0", "path": "AA/x", "sha256": hashlib.sha256(content).hexdigest()}
    place = Located(sentence_id(sentence), "", "", "female", "", "T", "0", "7", str(len(sentence)))
    lines = [[*Recast.COLUMNS, *LABELS], [*Recast(place, 4, 8, "women").fields(), "5", "0", "0", "95", "0"]]
    table = serve(source, [], content) / "recast.tsv"
    table.write_text("".join("\t".join(line) + "\n" for line in lines))
    assert recast_answers(table) == {
        Row("Né, women vote.", "female", "neutral", "T", "recast"): [5, 0, 0, 95, 0]
    }


def test_recast_sentences_come_from_training_articles_alone(shipped_labels):
    pytest.importorskip("sklearn")
    from curate.detect.training.examples import in_validation

    held = {e for e in shipped_labels if e.split == "test" or in_validation(Row("", "", "", e.title))}
    recast = read_table(RECAST_TABLE)
    assert recast and {row["title"] for row in recast} <= {e.title for e in shipped_labels if e not in held}
    assert not {row["id"] for row in recast} & {e.id for e in held}


@pytest.mark.parametrize("folder", ["wikiextractor_doc", "wikiextractor_doc_v3"])
def test_the_recast_places_hold_in_a_real_source(real_data, folder):
    content = real_data(f"wikipedia/{folder}/AA/wiki_00").read_bytes()
    number = [row["sha256"] for row in read_table(DATA / "sources.tsv")].index(
        hashlib.sha256(content).hexdigest()
    )
    own = [row for row in read_table(RECAST_TABLE) if row["source"] == str(number)]
    assert len(own) > 100
    assert [sentence_id(content[int(row["offset"]) :][: int(row["length"])]) for row in own] == [
        row["id"] for row in own
    ]
