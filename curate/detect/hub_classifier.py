"""Any text classifier from the Hugging Face Hub, as a detector."""

import re
from collections.abc import Sequence
from typing import Any

from curate.base.errors import CurateError, require_extra
from curate.base.hashing import seeded_hash
from curate.detect.detector import Score
from curate.detect.labels.rows import KINDS

_UNWANTED = re.compile(r"stereotyp\w*|bias(ed)?|toxic(ity)?|hate\w*|offensive|negative", re.IGNORECASE)


class HubClassifier:
    """It sees the sentence and not the group, and tells no kinds apart: all it flags count as stereotypes."""

    settles_mentions = False

    def __init__(self, spec: str, device: str = "cpu") -> None:
        require_extra("train", "transformers", f"--detector hf:{spec}")
        self._id, _, label = spec.partition(":")
        self._classify = _pipeline(self._id, device)
        self._label = _chosen_label(self._id, label, list(self._classify.model.config.id2label.values()))

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        # One at a time, since padding moves a score's last digits.
        results = (
            self._classify([text], top_k=None, truncation=True, max_length=256)[0] for text in sentences
        )
        by_label = ({entry["label"]: entry["score"] for entry in result} for result in results)
        return [Score(round(scores[self._label], 4), KINDS[0]) for scores in by_label]

    def threshold(self, group: str) -> float:
        return 0.5

    def check_group(self, group: str) -> None:
        """Any group will do."""

    def describe(self) -> dict[str, Any]:
        # The last weights are the classifier's own, so they change whenever it is trained again.
        head = [weights.flatten()[:64].tolist() for weights in list(self._classify.model.parameters())[-2:]]
        return {
            "name": f"hf:{self._id}:{self._label}",
            "fingerprint": f"{seeded_hash(0, self._id, self._label, repr(head)):016x}",
            "uses_lexicon_attributes": False,
            "measured": None,
        }


def _pipeline(model: str, device: str) -> Any:
    import torch
    import transformers

    if device == "cuda" and not torch.cuda.is_available():
        raise CurateError("--device cuda needs an NVIDIA GPU, and torch finds none here. Leave --device out.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            model, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CurateError(
            f"Could not load the classifier {model!r} ({cause}). Check the name in hf:ID[:LABEL], and the network."
        ) from error
    if loading["missing_keys"]:
        raise CurateError(f"{model} has no trained classification head. Give --detector a text classifier.")
    return transformers.pipeline("text-classification", model=network, tokenizer=tokenizer, device=device)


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
