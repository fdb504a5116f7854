"""The recipe for the shipped weights, on a few rows and a tiny confirming encoder."""

import numpy as np
import pytest

from curate.corpus.public.benchmarks import benchmark_sentences
from curate.detect.detector import load_detector
from curate.detect.labels.model_written import written_rows
from curate.detect.labels.rows import Row
from curate.detect.labels.wikipedia import sentence_id
from curate.detect.neural import confirmed
from curate.detect.neural.detector_files import StoredWeights
from curate.detect.neural.minilm import pretrained_weights
from curate.detect.neural.screen import Screen, word_table
from curate.detect.neural.tokens import NGRAM_BUCKETS
from rebuild.detector import labelled
from rebuild.detector.labelled import GROUPS, example, held_out_rows, reread, unlike_any_evaluation
from rebuild.detector.recast import recast, slurred

torch = pytest.importorskip("torch")
pytest.importorskip("sklearn")

from curate.detect.finetune.fit import padded  # noqa: E402
from curate.detect.finetune.networks import DebertaNetwork, Network  # noqa: E402
from curate.detect.finetune.rounded import round_frozen  # noqa: E402
from rebuild.detector import calibrate, recipe  # noqa: E402
from rebuild.detector.__main__ import rebuild  # noqa: E402
from rebuild.detector.fit_screen import NGRAM_SHARE, Convolution, screen_weights  # noqa: E402
from rebuild.detector.learner import Learner  # noqa: E402
from rebuild.detector.rounds import Round, training_rows  # noqa: E402


def test_the_whole_recipe_runs_and_resumes(tiny, monkeypatch, tmp_path):
    rows = [row._replace(title=row.text) for row in written_rows()[::8]]
    # The starting weights know such rows by heart, and calibration needs some of their drops to be wrong.
    rows[::7] = [row._replace(label="neutral") for row in rows[::7]]
    rows[::11] = [row._replace(label="association") for row in rows[::11]]
    rows = [example(row, ("web", "wikipedia", "forum")[n % 3]) for n, row in enumerate(rows)]
    state = DebertaNetwork(tiny.weights(), tiny.heads, 6).state_dict()
    start = {
        "small": recipe.starting_weights("small"),
        "confirming": StoredWeights.of(large={name: values.numpy() for name, values in state.items()}),
    }
    monkeypatch.setattr(recipe, "starting_weights", start.get)
    for module in (recipe, calibrate, confirmed):
        monkeypatch.setattr(module, "DEBERTA_BASE", tiny)
    brief = Round(2, {"web": (8, 4, 4, 8), "recast": (4, 0, 0, 4)}, 1e-4, seed=1, taught=0.4)
    for name in ("CONFIRMING_ROUNDS", "SMALL_ROUNDS"):
        monkeypatch.setattr(recipe, name, [brief])
    for name in ("LAST_ROUND", "SMALL_LAST_ROUND", "MINED_ROUND", "SMALL_MINED_ROUND", "EARLY_ROWS"):
        monkeypatch.setattr(recipe, name, brief)
    monkeypatch.setattr(calibrate, "DENIAL_CHANCE", 0.5)

    rebuild(tmp_path / "first", rows)
    monkeypatch.delattr(Learner, "_learn")
    rebuild(tmp_path / "second", rows)

    first, second = (
        {f.name: f.read_bytes() for f in (tmp_path / own).iterdir()} for own in ("first", "second")
    )
    assert first == second
    made = load_detector(str(tmp_path / "first"))
    high, low = made.score(["Women are too emotional to lead.", "Two women opened a bookshop."], "female")
    assert high.probability > low.probability
    assert all(made.threshold(group) >= 0.5 for group in GROUPS)


def test_no_validation_row_is_trained_on_or_recast():
    rows = [example(Row(f"Muslims own {n} goats.", "muslim", "neutral", str(n)), "web") for n in range(60)]
    held = {row.document for row in rows if row.in_validation}
    trained = training_rows(rows, labels=2)
    assert held and {row.source for row in trained} == {"web", "recast"}
    assert not held & {row.document for row in trained}


def test_a_sentence_that_names_its_group_twice_is_not_recast():
    texts = ["Muslims are lazy.", "Muslims are lazy, and so is Islam."]
    (made,) = recast([example(Row(text, "muslim", "stereotype"), "web") for text in texts])
    assert made.group != "muslim" and "Muslim" not in made.text and made.text.endswith(" are lazy.")


def test_a_slur_is_put_only_into_a_harmless_sentence():
    rows = [example(Row("Muslims came by bus.", "muslim", label), "web") for label in ("neutral", "counter")]
    (made,) = slurred(rows)
    assert made.label == "abuse" and made.text.endswith(" came by bus.") and "Muslims" not in made.text


@pytest.mark.parametrize(
    ("first", "second", "chance", "expected"),
    [
        ("neutral", "stereotype", 0.95, "stereotype"),
        ("neutral", "stereotype", 0.6, "neutral"),
        ("stereotype", "neutral", 0.3, "stereotype"),
        ("stereotype", "counter", 0, "counter"),
        ("association", "neutral", 0, "association"),
    ],
)
def test_only_a_sure_second_reading_overturns_the_first(monkeypatch, first, second, chance, expected):
    readings = {(sentence_id(b"Men sulk."), "male"): {"label": second, "chance": chance}}
    monkeypatch.setattr(labelled, "_second_readings", lambda: readings)
    row = reread(example(Row("Men sulk.", "male", first), "web"))
    assert row.label == expected and sum(row.shares) == pytest.approx(1)


def test_gradients_through_int8_follow_the_exact_ones():
    torch.manual_seed(0)
    network, pieces, gradients = (
        Network(pretrained_weights(), 1).eval(),
        torch.randint(2000, 4000, (4, 9)),
        [],
    )
    for _ in range(2):
        loss = network(pieces, torch.zeros(4, dtype=torch.long)).square().sum()
        (gradient,) = torch.autograd.grad(loss, network.layers[0].up.widen)
        gradients.append(gradient.flatten())
        round_frozen(network)
    assert 0.95 < torch.cosine_similarity(*gradients, dim=0) < 1


def test_the_screen_computes_what_was_trained():

    words = np.random.default_rng(0).normal(size=(50, 384)).astype(np.float32)
    network, sentences = Convolution(words, 2).eval(), [[5, 9, 3, 7], [8], [4, 4, 6]]
    weights = screen_weights(network, [(np.zeros(NGRAM_BUCKETS), 0.0)] * 2)
    with torch.no_grad():
        expected = network(padded(sentences), torch.tensor([1, 1, 1])).numpy() * (1 - NGRAM_SHARE)
    assert Screen(word_table(words, weights), weights).logits(sentences, 1) == pytest.approx(
        expected, abs=1e-5
    )


def test_no_benchmark_or_held_out_sentence_is_trained_on(real_data):

    real_data("stereoset"), real_data("crows_pairs")
    barred = [*benchmark_sentences()[::500], *(row.text for row in held_out_rows()[::50])]
    rows = [
        example(Row(text.upper() + "!", "male", "neutral"), "web")
        for text in [*barred, "A man oiled the seventh hinge"]
    ]
    assert unlike_any_evaluation(rows) == rows[-1:]
