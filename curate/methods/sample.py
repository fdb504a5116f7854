"""A seeded share of the documents."""

from typing import Annotated

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.base.traits import Traits
from curate.methods.method import Option
from curate.text.batch import Batch
from curate.text.change import Outcome, copy_id
from curate.text.edit import Edit

_COPY_SUFFIX = copy_id("") or ""


class Sample:
    """A document is picked by its id or, if it has none, by its position, so a corpus and its curated copy
    give the same sample.
    """

    traits = Traits(action="Sampling documents", whole_documents=True)

    def __init__(
        self,
        *,
        fraction: Annotated[float, Option("The share of documents to keep, such as 0.05.", "F")],
        seed: int = 0,
    ) -> None:
        if isinstance(fraction, bool) or not isinstance(fraction, int | float) or not 0 < fraction <= 1:
            raise CurateError(
                f"--fraction can't be {fraction}. Give a share above 0 and up to 1, such as 0.05."
            )
        self._fraction, self._seed = fraction, seed

    def edits(self, batch: Batch) -> Outcome:
        outcome, unnamed = Outcome(), []
        for doc, (id, position) in enumerate(zip(batch.ids, batch.positions.tolist(), strict=True)):
            if self._draw(id, position) >= self._fraction:
                outcome.edits.append(Edit.drop_row(doc, "not sampled"))
            elif not id:
                unnamed.append(doc)
        outcome.leave_documents("documents picked by position, having no id", unnamed)
        return outcome

    def describe(self) -> dict[str, object]:
        return {"fraction": self._fraction}

    def _draw(self, id: str | None, position: int) -> float:
        if not id:
            return seeded_fraction(self._seed, "sample by position", position)
        # A swapped copy goes with its original.
        return seeded_fraction(self._seed, "sample", id.replace(_COPY_SUFFIX, ""))
