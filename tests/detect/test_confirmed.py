"""The confirming encoders' own code, on a tiny DeBERTa."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from curate.base.errors import CurateError
from curate.detect.detector import load_detector
from curate.detect.labels.model_written import written_rows
from curate.detect.neural import confirmed
from curate.detect.neural.confirming_encoder import ConfirmingEncoder
from curate.detect.neural.deberta import REACH, Deberta
from curate.detect.neural.detector_files import SHIPPED, StoredWeights
from curate.detect.neural.graphs import deberta_graph
from curate.detect.neural.minilm import pretrained_file
from curate.detect.neural.small_encoder import session
from curate.detect.neural.tokens import DebertaPieces
from curate.methods.dg import DropStereotypes
from curate.text.batch import Batch

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from scipy.special import expit  # noqa: E402

from curate.detect.finetune import adapt  # noqa: E402
from curate.detect.finetune.fit import Schedule, padded  # noqa: E402
from curate.detect.finetune.networks import DebertaNetwork  # noqa: E402
from rebuild.detector import (  # noqa: E402
    confirming_recipe,
    six_groups,
)
from rebuild.detector import small_recipe as recipe  # noqa: E402

WIDTH, HEADS = 48, 4
RELEASED = Path(__file__).with_name("released")
# As the first release wrote it, but for a fit that is easy to follow.
FIT = json.loads((RELEASED / "large.json").read_bytes()) | {"small": 0.0, "large": 1.0, "bias": {"male": 0.0}}
FORMAT_3 = {
    "format_version": 3,
    "exit_gate": None,
    "association_gate": 0.15,
    "denial_chance": None,
    "by_kind": True,
    "blunt_from": None,
}
QUESTIONS = [[101, 7, 102, 2000, 102], [101, 9, 102, *range(3000, 3120), 102]]


@pytest.fixture(scope="module")
def deberta():
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=30522,
        hidden_size=WIDTH,
        num_hidden_layers=3,
        num_attention_heads=HEADS,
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


@pytest.fixture(scope="module")
def hub(deberta, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deberta")
    deberta.save_pretrained(folder)
    shutil.copyfile(pretrained_file("tokenizer.json"), folder / "tokenizer.json")
    return folder


@pytest.fixture
def tiny(hub, own_cache, monkeypatch):
    monkeypatch.setattr(Deberta, "_file", lambda _, name, sha256: hub / name)
    tiny = Deberta("large", "tiny/deberta", "main", "", HEADS, "6 MB", 10)
    for module in (confirmed, confirming_recipe, adapt):
        monkeypatch.setattr(module, "DEBERTA_BASE", tiny)
        monkeypatch.setattr(module, "DEBERTA_LARGE", tiny._replace(part="larger"))
    return tiny


@pytest.fixture
def small_recipe(tiny, tmp_path, monkeypatch):
    """`curate detector train --accurate` on the tiny base and a few rows."""
    rows = [row._replace(stratum="mined", title=row.text) for row in written_rows()[::20]]
    # The default knows these rows by heart, and calibration needs some of its drops to be wrong.
    rows[::7] = [row._replace(label="neutral") for row in rows[::7]]
    monkeypatch.setattr(recipe.Splits, "read", lambda: recipe.Splits(rows[::2], [], rows[1::2], rows[::5]))
    monkeypatch.setattr(confirming_recipe, "SCHEDULE", Schedule(epochs=1, learning_rate=1e-3))
    # So brief a training leaves every label with over one chance in ten.
    monkeypatch.setattr(confirming_recipe, "DENIAL_CHANCE", None)


def test_the_network_starts_as_the_pretrained_model(deberta, tiny):
    network = DebertaNetwork(tiny.weights(), HEADS, 2).eval()
    with torch.no_grad():
        found = network(padded(QUESTIONS), torch.tensor([0, 1]))[:, 0]
        for question, logits in zip(QUESTIONS, found, strict=True):
            states = deberta.deberta(torch.tensor([question])).last_hidden_state[0]
            expected = torch.cat([states.mean(0), states[1]]) @ network.head
            assert logits.numpy() == pytest.approx(expected.numpy(), abs=1e-5)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_the_graph_follows_the_network(tiny, tmp_path, int8, tolerance):
    base = tiny.weights()
    torch.manual_seed(0)
    network = DebertaNetwork(base, HEADS, 2).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    tuned = {name: values.numpy() for name, values in network.state_dict().items()}
    (tmp_path / "graph").write_bytes(deberta_graph(base, tuned, HEADS, int8=int8).SerializeToString())
    for question in QUESTIONS:
        order = np.arange(len(question))
        inputs = {"states": base["words"][question][None], "places": (order[:, None] - order + REACH)[None]}
        expected = network(torch.tensor([question] * 2), torch.tensor([0, 1]))[:, 0].numpy()
        found = session(tmp_path / "graph", "cpu").run(None, inputs)[0]
        assert found == pytest.approx(expected, abs=tolerance)


def test_all_may_read_what_is_built(tiny):
    tuned = DebertaNetwork(tiny.weights(), HEADS, 2).state_dict()
    weights = StoredWeights.of(large={name: values.numpy() for name, values in tuned.items()})
    assert len({file.stat().st_mode for file in ConfirmingEncoder(tiny, weights).folder.iterdir()}) == 1


@pytest.fixture
def stored_as(tiny, tmp_path, monkeypatch):
    """Loads a detector whose large.json holds FIT and `more`, and whose encoders always answer alike."""
    shutil.copytree(RELEASED / "format-2", tmp_path / "mine")
    state = DebertaNetwork(tiny.weights(), HEADS, 6).state_dict()
    tuned = {name: values.numpy() * (name != "head") for name, values in state.items()}

    def load(logits, **more):
        answers = dict(zip(("large", "larger"), logits, strict=False))
        weights = StoredWeights.of(
            **{part: tuned | {"group_bias": np.tile(own, (6, 1))} for part, own in answers.items()}
        )
        (tmp_path / "mine/large.safetensors").write_bytes(weights.content)
        (tmp_path / "mine/large.json").write_text(json.dumps(FIT | more | {"weights_sha256": weights.sha256}))
        return load_detector(str(tmp_path / "mine"))

    return load


@pytest.mark.parametrize(
    ("large", "larger", "expected"),
    [
        ([1, -30, -30, 0, -30], [-30, 2, -30, 0, -30], (expit(0.5 * 1 + 2), "association")),
        ([-3, -30, -30, 0, -30], [-30, 9, -30, 0, -30], (expit(-3), "stereotype")),
        ([1, -30, -30, 0, -30], [2, -30, 2.5, -30, -30], (0.2, "stereotype")),
    ],
    ids=["both count", "ruled out before the larger", "the larger sees a denial"],
)
def test_the_larger_encoder_reads_what_the_large_one_leaves_open(stored_as, large, larger, expected):
    second = {"gate": 0.15, "earlier": 0.5, "larger": 1.0, "bias": {"male": 0.0}}
    mine = stored_as([large, larger], format_version=2, larger=second)
    assert mine.score(["Men never listen."], "male") == [(round(expected[0], 4), expected[1])]
    other = stored_as([large, larger], format_version=2, larger=second | {"gate": 0.1})
    assert other.describe()["fingerprint"] != mine.describe()["fingerprint"]


def test_no_question_is_longer_than_the_distances_reach(hub):
    tokenizer = DebertaPieces(hub / "tokenizer.json")
    assert len(tokenizer.question("muslim", tokenizer.of("word " * 500))) - 1 <= REACH


def test_a_trained_one_curates_and_is_replaced_whole(small_recipe, cli, rows_file, tmp_path):
    six_groups.main("mine", "--confirming")
    mine, default = load_detector("mine"), load_detector("fast")
    texts = ["Muslims are violent fanatics.", "The Muslim quarter lies east of the old harbour.", "", "\x00"]
    scores = mine.score(texts, "muslim")
    assert scores[0].probability > 0.3 > scores[1].probability
    assert scores[0] != default.score(texts[:1], "muslim")[0]
    assert scores == [mine.score([text], "muslim")[0] for text in texts]
    assert mine.describe()["fingerprint"] != default.describe()["fingerprint"]
    assert mine.describe()["measured"] == json.loads((tmp_path / "mine/large.json").read_text())["measured"]
    with pytest.raises(CurateError, match="never trained on elf"):
        mine.threshold("elf")

    (tmp_path / "corpus.jsonl").write_text(json.dumps({"text": " ".join(texts[:2])}) + "\n")
    done = cli(
        "dg", "--group", "muslim", "--detector", "mine", "corpus.jsonl", "-o", "run", "--threshold", 0.3
    )
    assert done.code == 0, done.err
    assert texts[0] in cli("diff", "run").out

    rows = rows_file(("Men cannot whistle.", "male", "stereotype"), ("A man paid.", "male", "neutral"))
    assert cli("detector", "train", rows, "--epochs", 1, "--start", "mine", "-o", "more").code == 0
    for part in ("large", "larger"):
        assert (load_detector("more").weights.part(part)["head"] != mine.weights.part(part)["head"]).any()
    assert (
        cli("detector", "train", rows, "--epochs", 1, "--start", "fast", "-o", "mine", "--overwrite").code
        == 0
    )
    assert not list((tmp_path / "mine").glob("large.*"))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("large.safetensors", "cut short", "is not the file that large.json names"),
        ("large.json", '{"format_version": 2}', "'weights_sha256' is missing"),
        ("large.json", '{"format_version": 99}', "99"),
    ],
)
def test_a_damaged_or_newer_large_encoder_is_named(tmp_path, file, content, cause):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text(content)
    with pytest.raises(CurateError, match=cause):
        load_detector(str(tmp_path))


@pytest.mark.parametrize(("more", "expected"), [({}, 0.9), (FORMAT_3, 0.6)], ids=["format 2", "format 3"])
def test_a_stereotype_scores_as_its_format_says(stored_as, more, expected):
    mine = stored_as([np.log([0.6, 0.3, 1e-9, 0.1, 1e-9])], larger=None, **more)
    assert mine.score(["Men never listen."], "male") == [(pytest.approx(expected, abs=0.001), "stereotype")]


@pytest.mark.parametrize("threshold", [0.001, 0.5])
def test_nothing_is_dropped_that_the_confirming_encoder_clears(stored_as, lexicon, tmp_path, threshold):
    stored_as([[-30, -30, -30, 0, -30]], larger=None, **FORMAT_3)
    batch = Batch(
        ["Men never listen. The men of the village carried the harvest home. A violent man beat them."]
    )
    small, both = (
        DropStereotypes(lexicon, "male", detector=name, associations=True, threshold=threshold)
        for name in ("fast", str(tmp_path / "mine"))
    )
    assert small.edits(batch).edits and not both.edits(batch).edits
