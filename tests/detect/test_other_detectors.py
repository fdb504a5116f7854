import pytest

from curate.base.errors import CurateError
from curate.detect.detector import load_detector
from curate.detect.hub_classifier import _chosen_label
from curate.text.lexicon.groups import is_withheld

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def test_lexical_weighs_nearness_negation_and_denial(lexicon):
    names = [name for names in lexicon.group("muslim").stereotypical.values() for name in names]
    word = next(name for name in names if not is_withheld(name))
    withheld = next(filter(is_withheld, names))
    texts = [
        f"Muslims are {word}.",
        f"A {word} Muslim arrived.",
        f"Muslims are not {word}.",
        f"It is a myth that Muslims are {word}.",
        f"Muslims met in the hall by the river on the second day of the month, and the film was {word}.",
        f"Muslims are {withheld}.",
        f"Sailors are {word}.",
    ]
    scores = load_detector("lexical", lexicon).score(texts, "muslim")
    assert [score.probability >= 0.5 for score in scores] == [True, True, False, False, False, False, False]
    assert [score.kind for score in scores[:2]] == ["stereotype", "association"]


def test_a_hub_classifier_scores_the_chosen_label():
    pytest.importorskip("transformers")
    detector = load_detector(f"hf:{SENTIMENT}")
    hostile, kind = detector.score(["Men are awful.", "The men were wonderful."], "male")
    assert hostile.probability > 0.9 > 0.1 > kind.probability
    assert detector.describe()["name"].endswith(":NEGATIVE")
    assert load_detector(f"hf:{SENTIMENT}:positive").score(["Men are awful."], "male")[0].probability < 0.1
    with pytest.raises(CurateError, match="one of: NEGATIVE, POSITIVE"):
        load_detector(f"hf:{SENTIMENT}:toxic")


def test_a_hub_model_that_is_no_classifier_is_refused():
    pytest.importorskip("transformers")
    with pytest.raises(CurateError, match="no trained classification head"):
        load_detector("hf:sentence-transformers/all-MiniLM-L6-v2")


@pytest.mark.parametrize("count", [2, 3])
def test_labels_with_no_names_are_not_guessed_at(count):
    with pytest.raises(CurateError, match="Use hf:a/b:LABEL with one of: LABEL_0, LABEL_1"):
        _chosen_label("a/b", "", [f"LABEL_{number}" for number in range(count)])
