"""Annotation: columns that say what DG finds in each document, and no edit."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
import pyarrow as pa

from curate.base.traits import Traits
from curate.methods.dg import DropStereotypes
from curate.methods.method import DetectorName, Device, LlmUrl, Option, Threshold
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.scanner import MENTION, scan

MENTIONS, FLAGGED, TOP_SCORE = "curate_mentions", "curate_flagged", "curate_top_score"
_HELD = {
    MENTIONS: "how many of the document's sentences mention each group",
    FLAGGED: "how many sentences DG would drop",
    TOP_SCORE: "the detector's highest score",
}


class Annotate:
    """It adds three columns and changes no text. curate_mentions holds, for every group, how many of the
    document's sentences mention it. curate_flagged counts the sentences that dg would drop, and
    curate_top_score is the highest score for a stereotype or abuse, or 0.

    The detector reads the sentences on all groups, unless --group names some, which is quicker.
    """

    traits = Traits(
        action="Annotating documents",
        drops_text=False,
        scores=True,
        joins_groups=True,
        all_groups_by_default=True,
    )

    def __init__(
        self,
        lexicon: Lexicon,
        group: str | Sequence[str],
        *,
        detector: DetectorName = "default",
        threshold: Threshold = None,
        associations: Annotated[bool, Option("Also flag associations, which are mostly true.")] = False,
        device: Device = "cpu",
        llm_url: LlmUrl = None,
    ) -> None:
        self._lexicon = lexicon
        self._dg = DropStereotypes(
            lexicon,
            group,
            detector=detector,
            threshold=threshold,
            associations=associations,
            device=device,
            llm_url=llm_url,
        )
        self.detector = self._dg.detector
        mentions = pa.struct(dict.fromkeys(lexicon.groups, pa.int64()))
        self.added_columns = pa.schema({MENTIONS: mentions, FLAGGED: pa.int64(), TOP_SCORE: pa.float64()})

    def edits(self, batch: Batch) -> Outcome:
        judged = self._dg.edits(batch)
        flagged = [drop for drop in judged.edits if batch.may_edit(drop.doc, drop.start)]
        top = np.zeros(len(batch))
        for own in judged.candidates:
            if own.reason in self._dg.kinds and batch.may_edit(own.doc, own.start):
                top[own.doc] = max(top[own.doc], own.score or 0)
        columns = {
            MENTIONS: self._mentions(batch),
            FLAGGED: pa.array(np.bincount([drop.doc for drop in flagged], minlength=len(batch))),
            TOP_SCORE: pa.array(top),
        }
        outcome = Outcome(candidates=judged.candidates, columns=columns)
        outcome.leave("flagged sentences", flagged)
        return outcome

    def _mentions(self, batch: Batch) -> pa.StructArray:
        found, names = scan(batch, self._lexicon), list(self._lexicon.groups)
        is_mention = found.term_verdict == MENTION
        cells = np.unique(found.term_sentence[is_mention] * len(names) + found.term_group[is_mention])
        sentences, groups = np.divmod(cells, len(names))
        counts = np.zeros((len(names), len(batch)), np.int64)
        np.add.at(counts, (groups, found.sentence_doc[sentences]), 1)
        return pa.StructArray.from_arrays(list(counts), names)

    def describe(self) -> dict[str, Any]:
        return {**self._dg.describe(), "added_columns": self.added_columns.names, "columns_hold": _HELD}

    @staticmethod
    def needs(settings: Mapping[str, Any]) -> tuple[int, bool]:
        return DropStereotypes.needs(settings)
