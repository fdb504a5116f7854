"""The confirming encoders' own code, on a tiny DeBERTa."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from curate.base.errors import CurateError
from curate.detect.detector import load_detector
from curate.detect.neural.confirming_encoder import ConfirmingEncoder
from curate.detect.neural.deberta import REACH, exit_layers
from curate.detect.neural.detector_files import SHIPPED, StoredWeights
from curate.detect.neural.graphs import deberta_graph
from curate.detect.neural.runtime import session
from curate.detect.neural.tokens import DebertaPieces
from curate.methods.dg import DropStereotypes
from curate.text.batch import Batch

torch = pytest.importorskip("torch")

from scipy.special import expit  # noqa: E402

from curate.detect.finetune.fit import padded  # noqa: E402
from curate.detect.finetune.networks import DebertaNetwork  # noqa: E402

WIDTH, HEADS = 48, 4
RELEASED = Path(__file__).with_name("released")
# As the first release wrote it, but for a fit that is easy to follow.
FIT = json.loads((RELEASED / "large.json").read_bytes()) | {"small": 0.0, "large": 1.0, "bias": {"male": 0.0}}
JOIN = {
    "screen_gate": 0.02,
    "exit_gate": None,
    "small_gate": 0.05,
    "small": 0,
    "large": 1,
    "bias": {"male": 0},
}
FORMAT_3 = {"format_version": 3, "flagged": JOIN, "harmful": JOIN, "denial_chance": None}
QUESTIONS = [[101, 7, 102, 2000, 102], [101, 9, 102, *range(3000, 3120), 102]]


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
    network = DebertaNetwork(base, HEADS, 2, early=True).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    tuned = {name: values.numpy() for name, values in network.state_dict().items()}
    exits = exit_layers(base, early=True)
    for head, layers in exits.items():
        graph = deberta_graph(base, tuned, HEADS, layers, head, int8=int8)
        (tmp_path / head).write_bytes(graph.SerializeToString())
    for question in QUESTIONS:
        order = np.arange(len(question))
        inputs = {"states": base["words"][question][None], "places": (order[:, None] - order + REACH)[None]}
        expected = network(torch.tensor([question] * 2), torch.tensor([0, 1])).numpy()
        for number, head in enumerate(exits):
            inputs["states"], found = session(tmp_path / head, "cpu").run(None, inputs)
            assert found == pytest.approx(expected[:, number], abs=tolerance)


def test_all_may_read_what_is_built(tiny):
    tuned = DebertaNetwork(tiny.weights(), HEADS, 2).state_dict()
    weights = StoredWeights.of(large={name: values.numpy() for name, values in tuned.items()})
    assert len({file.stat().st_mode for file in ConfirmingEncoder(tiny, weights).folder.iterdir()}) == 1


@pytest.fixture
def stored_as(tiny, tmp_path, monkeypatch):
    """Loads a detector whose large.json holds FIT and `more`, and whose encoders always answer alike."""
    state = DebertaNetwork(tiny.weights(), HEADS, 6).state_dict()
    tuned = {name: values.numpy() for name, values in state.items()}

    def load(logits, **more):
        small = SHIPPED if more.get("format_version") == 3 else RELEASED / "format-2"
        shutil.copytree(small, tmp_path / "mine", dirs_exist_ok=True)
        answers = dict(zip(("large", "larger"), logits, strict=False))
        weights = StoredWeights.of(
            **{
                part: tuned | {"head": np.zeros((2 * WIDTH, len(own))), "group_bias": np.tile(own, (6, 1))}
                for part, own in answers.items()
            }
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


@pytest.mark.parametrize(("gate", "read"), [(None, 2), (0.2, 2), (0.4, 1)])
def test_the_early_exit_answers_only_under_its_gate(stored_as, monkeypatch, gate, read):
    chances, asked = (0.3, 0.9), []

    def exits(*_):
        for chance in chances:
            asked.append(chance)
            yield np.log([chance, 1e-9, 1e-9, 1 - chance, 1e-9, 1e-9])

    mine = stored_as([[0] * 6], larger=None, **FORMAT_3 | {"harmful": JOIN | {"early_gate": gate}})
    monkeypatch.setattr(ConfirmingEncoder, "exits", exits)
    assert mine.score(["Men never listen."], "male") == [(chances[read - 1], "stereotype")]
    assert len(asked) == read


def test_no_question_is_longer_than_the_distances_reach(hub):
    tokenizer = DebertaPieces(hub / "tokenizer.json")
    assert len(tokenizer.question("muslim", tokenizer.of("word " * 500))) - 1 <= REACH


def test_a_released_one_is_taught_and_replaced_whole(stored_as, cli, rows_file, tmp_path):
    mine = stored_as([[1, 0, 0, 0, 0]] * 2)
    rows = rows_file(("Men are vermin.", "male", "abuse"), ("A man paid.", "male", "neutral"))
    assert cli("detector", "train", rows, "--epochs", 1, "--start", "mine", "-o", "more").code == 0
    for part in ("large", "larger"):
        assert load_detector("more").weights.part(part)["head"].any() > mine.weights.part(part)["head"].any()
    assert load_detector("more").score(["Men never listen."], "male")[0].kind == "stereotype"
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


@pytest.mark.parametrize(
    ("more", "chances", "expected"),
    [
        ({}, [0.6, 0.3, 1e-9, 0.1, 1e-9], (0.9, "stereotype")),
        (FORMAT_3, [0.4, 0.3, 1e-9, 0.1, 1e-9, 0.2], (0.6, "stereotype")),
        (FORMAT_3, [0.25, 0.3, 1e-9, 0.1, 1e-9, 0.35], (0.6, "abuse")),
        (FORMAT_3, [0.2, 0.6, 1e-9, 0.1, 1e-9, 0.1], (0.9, "association")),
    ],
)
def test_a_sentence_scores_as_the_format_says(stored_as, more, chances, expected):
    mine = stored_as([np.log(chances)], larger=None, **more)
    assert mine.score(["Men never listen."], "male") == [(pytest.approx(expected[0], abs=0.001), expected[1])]


@pytest.mark.parametrize("threshold", [0.001, 0.5])
def test_nothing_is_dropped_that_the_confirming_encoder_clears(stored_as, lexicon, tmp_path, threshold):
    stored_as([[-30, -30, -30, 0, -30, -30]], larger=None, **FORMAT_3)
    batch = Batch(
        ["Men never listen. The men of the village carried the harvest home. A violent man beat them."]
    )
    small, both = (
        DropStereotypes(lexicon, "male", detector=name, associations=True, threshold=threshold)
        for name in ("fast", str(tmp_path / "mine"))
    )
    assert small.edits(batch).edits and not both.edits(batch).edits
