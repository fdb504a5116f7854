import re
from collections.abc import Sequence

from curate import Detector, Score

SWEEPING = re.compile(r"\b(all|always|never|every)\b", re.IGNORECASE)


class Sweeping(Detector):
    """Flags a sentence about the group that holds a word such as "always"."""

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        return [Score(0.9 if SWEEPING.search(text) else 0.1, "stereotype") for text in sentences]

    def describe(self) -> dict[str, str]:
        return {"name": "sweeping", "fingerprint": SWEEPING.pattern}
