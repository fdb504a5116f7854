from typing import Annotated

from curate import Batch, Edit, Method, Option, Outcome, Traits, sentences


class Shouting(Method):
    """Drop the sentences that are written in capitals."""

    traits = Traits(action="Dropping shouted sentences", caveat="Headlines may be among them.")

    def __init__(self, words: Annotated[int, Option("Spare sentences with fewer words.")] = 2) -> None:
        self.words = words

    def edits(self, batch: Batch) -> Outcome:
        loud = (s for s in sentences(batch) if s.text.isupper() and len(s.text.split()) >= self.words)
        return Outcome([Edit.drop(sentence, "shouted") for sentence in loud])
