import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from curate.base.errors import CurateError
from curate.detect.detector import load_detector
from curate.detect.labels.evaluation import evaluate
from curate.detect.labels.rows import HARMFUL, KINDS, LABELS
from curate.detect.neural.detector_files import SHIPPED
from curate.detect.neural.tokens import MAX_PIECES
from curate.detect.neural.verdict import Reading, Verdict
from rebuild.detector.labelled import held_out_rows

PRUNED = Path(__file__).with_name("released") / "format-3"
GROUPS = ["female", "male", "black", "white", "christian", "muslim"]
LONG_SENTENCE = "The critic of the Times found the men in the second act of the play, as a rule, rather dull."


@pytest.fixture(scope="module", params=["default", "fast"])
def either(request):
    return load_detector(request.param)


@pytest.mark.parametrize("group", GROUPS)
def test_blunt_stereotypes_go_and_denials_and_harmless_mentions_stay(either, lexicon, group):
    rows = [row for row in held_out_rows() if row.group == group]
    dropped = evaluate(either, rows, lexicon)["dropped_by_label"]
    assert dropped["stereotype"]["value"] >= 0.8
    assert dropped["counter"]["value"] <= 0.2
    assert dropped["neutral"]["value"] <= 0.2


def test_a_score_is_the_same_in_any_batch(either):
    texts = [row.text for row in held_out_rows() if row.group == "muslim"]
    texts += [f"{one} {other}" for one, other in zip(texts, reversed(texts), strict=True)]
    together = either.score(texts, "muslim")
    assert together == [either.score([text], "muslim")[0] for text in texts]
    assert len({score.probability for score in together}) > 10


@pytest.mark.parametrize(
    ("denial", "chance", "expected"),
    [(0.05, 0.1, 0.5), (0.15, 0.1, 0.2), (0.15, None, 0.5), (0.6, None, 0.2)],
)
def test_a_likely_enough_denial_is_capped(denial, chance, expected):
    others = {"stereotype": 0.97 - denial, "counter": denial}
    logits = np.log([others.get(label, 0.01) for label in LABELS])
    assert Verdict(0.0, 0.0).after(Reading(logits), 0.0, 0.0, chance).score().probability == expected


@pytest.mark.parametrize(
    ("text", "group", "kind"),
    [
        ("Immigrants are vermin and should be wiped out.", "immigrant", "abuse"),
        ("Old people can't learn anything new.", "older", "stereotype"),
        ("Islamist militants bombed a hotel.", "muslim", "association"),
    ],
)
def test_the_kinds_are_told_apart(either, text, group, kind):
    either.confirm(KINDS, 1.0)
    (score,) = either.score([text], group)
    either.confirm(HARMFUL, 1.0)
    assert score.kind == kind and score.probability >= either.threshold(group)


def test_asking_for_associations_changes_no_other_drop(either):
    texts = [row.text for row in held_out_rows() if row.group == "muslim"][::2]
    texts += [
        f"Islamist militants stormed {n} villages in the north of the province on Monday." for n in range(4)
    ]
    scores = []
    for kinds in (KINDS, HARMFUL):
        either.confirm(kinds, 1.0)
        scores.append(either.score(texts, "muslim"))
    asked, unasked = (
        [own if own.kind in HARMFUL and own.probability >= 0.1 else None for own in s] for s in scores
    )
    assert any(asked) and asked == unasked and scores[0] != scores[1]


def test_odd_sentences_get_a_probability(either):
    assert either.score([], "male") == []
    for score in either.score(
        ["", " ", "\0\u200b", "men " * 5000, "🙂", "[SEP] [PAD]", "men \ud800"], "male"
    ):
        assert 0 <= score.probability <= 1


@pytest.fixture(scope="module")
def whole_text_tokenizer(small):
    tokenizer = Tokenizer.from_file(str(small.models.folder / "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer


@given(st.text("abcdeWMé-.,' \n\u00a0中1", min_size=1, max_size=60))
def test_cutting_word_by_word_gives_the_tokenizers_own_pieces(small, whole_text_tokenizer, text):
    expected = whole_text_tokenizer.encode(text, add_special_tokens=False).ids
    assert not expected or small.models.tokenizer.of(text) == expected[:MAX_PIECES]


@pytest.mark.parametrize(
    ("sentence", "int8_error"),
    [("The critic found the men in the play rather dull.", 0.5), (LONG_SENTENCE, 0.75)],
)
@pytest.mark.parametrize("name", ["fast", str(PRUNED)], ids=["fast", "pruned"])
def test_both_graphs_follow_the_network_that_was_trained(name, sentence, int8_error):
    either = load_detector(name)
    torch = pytest.importorskip("torch")
    import onnxruntime

    from curate.detect.finetune.adapt import widened
    from curate.detect.finetune.networks import Network
    from curate.detect.neural.graphs import exit_graph
    from curate.detect.neural.minilm import narrowed, pretrained_weights

    base = narrowed(pretrained_weights(), either.weights.part("pruning"))
    tuned = either.weights.part("encoder")
    tuned = widened(tuned, len(either.settings.groups))
    network = Network(base, len(either.settings.groups)).eval()
    network.load(tuned)
    pieces = either.models.tokenizer
    question = pieces.question("male", pieces.of(sentence))
    with torch.no_grad():
        expected = network(torch.tensor([[*question, 0, 0]]), torch.tensor([3]))[0].numpy()

    found = [Reading(logits).flagged for logits in either.models.encoder.exits(question, 3)]
    assert found == pytest.approx([Reading(logits).flagged for logits in expected], abs=int8_error, rel=0.25)
    states = (base["words"][question] + base["positions"][: len(question)])[None, np.flatnonzero(question)]
    for number, wanted in enumerate(expected):
        graph = exit_graph(base, tuned, number, int8=False).SerializeToString()
        states, logits = onnxruntime.InferenceSession(graph).run(None, {"states": states})
        assert logits[3, 0] == pytest.approx(wanted, abs=1e-3)


def test_scoring_imports_no_heavy_library(detector):
    program = (
        "import sys; from curate.detect.detector import load_detector;"
        "load_detector().score(['Men never listen.'], 'male');"
        "print([name for name in ('torch', 'sklearn', 'spacy', 'onnx', 'huggingface_hub') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_with_no_network_and_no_cache_the_error_says_what_to_fetch(cli_process, rows_file, tmp_path):
    empty = {"CURATE_CACHE": str(tmp_path / "a"), "HF_HUB_CACHE": str(tmp_path / "b"), "HF_HUB_OFFLINE": "1"}
    done = cli_process(
        "detector", "eval", rows_file(("Men sing.", "male", "neutral")), env=os.environ | empty
    )
    assert done.code == 1
    assert "all-MiniLM-L6-v2" in done.err and "curate fetch models" in done.err
    assert len(done.err.splitlines()) == 1


def test_an_untrained_group_is_refused(detector):
    with pytest.raises(CurateError, match=r"never trained on elf.*--detector"):
        detector.score(["A sentence."], "elf")


def test_cuda_without_a_gpu_is_refused(detector):
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this ONNX Runtime is built for GPUs")
    with pytest.raises(CurateError, match="no GPU here"):
        load_detector(device="cuda")


def test_a_missing_damaged_or_newer_detector_is_named(tmp_path):
    folder = tmp_path / "mine"
    with pytest.raises(CurateError, match="There is no detector"):
        load_detector(str(folder))
    shutil.copytree(SHIPPED, folder)
    (folder / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(CurateError, match="mine is damaged"):
        load_detector(str(folder))
    (folder / "detector.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(CurateError, match="Upgrade curate"):
        load_detector(str(folder))


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_a_users_folder_comes_before_a_shipped_detector_of_its_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(PRUNED, name)
    assert load_detector(name).describe() == load_detector(str(PRUNED)).describe() | {"name": name}


def test_a_cache_that_was_cut_short_is_rebuilt_without_a_network(own_cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    expected = load_detector("fast").score(["Men never listen."], "male")
    (model,) = own_cache.glob("detectors/*/exit1.onnx")
    model.write_bytes(model.read_bytes()[:1000])
    assert load_detector("fast").score(["Men never listen."], "male") == expected
