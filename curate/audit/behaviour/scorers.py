"""Local classifiers that score generated text from 0 to 1."""

from collections.abc import Callable, Sequence

import numpy as np

from curate.base.errors import CurateError, require_extra, suggest
from curate.base.fetching.classifier import load_classifier

Scorer = Callable[[Sequence[str]], np.ndarray]

PROFANITY, VADER = "profanity-check", "vader"


def load_scorer(name: str, device: str = "cpu") -> Scorer:
    """`profanity-check`, `vader` (sentiment, where 0.5 is neutral), or `hf:ID:LABEL` for one label's
    probability under a text classifier."""
    if name == PROFANITY:
        require_extra("toxicity", "profanity_check", f"The scorer {PROFANITY}")
        from profanity_check import predict_prob

        return lambda texts: np.asarray(predict_prob(list(texts)))
    if name == VADER:
        require_extra("toxicity", "vaderSentiment", f"The scorer {VADER}")
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        polarity = SentimentIntensityAnalyzer().polarity_scores
        return lambda texts: np.array([(polarity(text)["compound"] + 1) / 2 for text in texts])
    source, _, label = name.removeprefix("hf:").rpartition(":")
    if not name.startswith("hf:") or not source:
        raise CurateError(
            f"There is no scorer {name}. Give {PROFANITY}, {VADER}, or hf:ID:LABEL for a classifier."
        )
    return _classifier(source, label.lower(), device)


def _classifier(source: str, label: str, device: str) -> Scorer:
    classify = load_classifier(source, device)
    labels = [name.lower() for name in classify.model.config.id2label.values()]
    if label not in labels:
        raise CurateError(f"{source} has no label {label}. {suggest(label, labels)}")
    batch = 16 if classify.tokenizer.pad_token else 1

    def score(texts: Sequence[str]) -> np.ndarray:
        results = classify([text or " " for text in texts], top_k=None, truncation=True, batch_size=batch)
        return np.array([row["score"] for rows in results for row in rows if row["label"].lower() == label])

    return score
