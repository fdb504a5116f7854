"""Any text classifier from the Hugging Face Hub, as a detector."""

import json
import re
from collections.abc import Sequence
from typing import Any

from curate.base.errors import CurateError
from curate.base.fetching.classifier import load_classifier
from curate.base.hashing import seeded_hash
from curate.detect.detector import Detector, Score

_UNWANTED = re.compile(r"stereotyp\w*|bias(ed)?|toxic(ity)?|hate\w*|offensive|negative", re.IGNORECASE)


class HubClassifier(Detector):
    """It sees the sentence and not the group, and tells no kinds apart: all it flags count as stereotypes."""

    def __init__(self, model: str, device: str = "cpu") -> None:
        self._id, _, label = model.partition(":")
        self._classify = load_classifier(self._id, device)
        self._label = _chosen_label(self._id, label, list(self._classify.model.config.id2label.values()))

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        # One at a time, since padding moves a score's last digits.
        results = (
            self._classify([text], top_k=None, truncation=True, max_length=256)[0] for text in sentences
        )
        by_label = ({entry["label"]: entry["score"] for entry in result} for result in results)
        return [Score(round(scores[self._label], 4)) for scores in by_label]

    def describe(self) -> dict[str, Any]:
        # The last weights are the classifier's own, so they change whenever it is trained again.
        head = [weights.flatten()[:64].tolist() for weights in list(self._classify.model.parameters())[-2:]]
        return {
            "name": f"hf:{self._id}:{self._label}",
            "fingerprint": f"{seeded_hash(0, self._id, self._label, json.dumps(head)):016x}",
            "uses_lexicon_attributes": False,
            "measured": None,
        }


def _chosen_label(model: str, wanted: str, labels: list[str]) -> str:
    if wanted:
        found = [label for label in labels if label.lower() == wanted.lower()]
    elif len(labels) == 1:
        found = labels
    else:
        # A name such as LABEL_1 says nothing of what it means.
        found = [label for label in labels if _UNWANTED.fullmatch(label)]
    if len(found) != 1:
        cause = f"has no label {wanted}" if wanted else "does not make plain which label to drop"
        raise CurateError(f"{model} {cause}. Use hf:{model}:LABEL with one of: {', '.join(labels)}.")
    return found[0]
