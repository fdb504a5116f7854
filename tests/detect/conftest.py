import json
import shutil

import pytest

from curate.base.paths import cache_dir
from curate.detect.detector import load_detector
from curate.detect.neural import confirmed
from curate.detect.neural.deberta import Deberta
from curate.detect.neural.minilm import pretrained_file
from curate.text.lexicon.groups import load_lexicon


@pytest.fixture(scope="session")
def lexicon():
    return load_lexicon()


@pytest.fixture(scope="session")
def detector(lexicon):
    return load_detector("default", lexicon)


@pytest.fixture(scope="session")
def small(lexicon):
    return load_detector("fast", lexicon)


@pytest.fixture
def own_cache(tmp_path, monkeypatch, detector):
    """An empty cache, but for the downloads."""
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/hub").symlink_to(cache_dir() / "hub")
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache")


@pytest.fixture(scope="session")
def deberta():
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=30522,
        hidden_size=48,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=64,
        initializer_range=0.1,
        relative_attention=True,
        position_buckets=256,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
    )
    return transformers.DebertaV2ForSequenceClassification(config).eval()


@pytest.fixture(scope="session")
def hub(deberta, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deberta")
    deberta.save_pretrained(folder)
    shutil.copyfile(pretrained_file("tokenizer.json"), folder / "tokenizer.json")
    return folder


@pytest.fixture
def tiny(hub, own_cache, monkeypatch):
    from curate.detect.finetune import adapt

    monkeypatch.setattr(Deberta, "_file", lambda _, name, sha256: hub / name)
    tiny = Deberta("large", "tiny/deberta", "main", "", 4, "6 MB", 10)
    for module in (confirmed, adapt):
        monkeypatch.setattr(module, "DEBERTA_BASE", tiny)
        monkeypatch.setattr(module, "DEBERTA_LARGE", tiny._replace(part="larger"))
    return tiny


@pytest.fixture
def rows_file(tmp_path):
    """Writes (text, group, label[, stratum]) rows as JSONL."""

    def write(*rows, name="rows.jsonl"):
        fields = ("text", "group", "label", "stratum")
        lines = (json.dumps(dict(zip(fields, row, strict=False))) + "\n" for row in rows)
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    return write


@pytest.fixture
def marks_file(tmp_path):
    def write(*marks):
        usual = {
            "group": "muslim",
            "method": "dg",
            "reason": "association",
            "sample": "random",
            "text": "A text.",
        }
        content = {"format_version": 1, "marks": [usual | mark for mark in marks]}
        (tmp_path / "marks.json").write_text(json.dumps(content))
        return tmp_path / "marks.json"

    return write
