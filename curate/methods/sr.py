"""SR: rewrite one group's references as another's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.base.traits import Traits
from curate.methods.method import Names, Option, SpacyModel
from curate.text.batch import Batch, Sentence
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon.groups import Group, Lexicon
from curate.text.mentions.finder import Mention, MentionFinder, as_seen, as_written
from curate.text.rewrite import english
from curate.text.rewrite.agreement import is_plural
from curate.text.rewrite.first_names import check_names
from curate.text.rewrite.spared import Quotations, contrasts, tied_to
from curate.text.rewrite.swap import NameSwaps, is_in_name, swapped, with_agreement
from curate.text.scan.scanner import scan

IN_NAME = "references in names and titles"
IN_QUOTATION = "references in quotations"
ABSURD = "sentences that a swap would make absurd"
NO_COUNTERPART = "sentences with a word that has no counterpart"
CONTRAST = "sentences that contrast the two groups"
NOT_CHOSEN = "documents not chosen"
PARTLY_SWAPPED = "partly swapped documents"


@dataclass(slots=True)
class _Swap:
    sentence: Sentence
    mentions: list[Mention]
    edits: list[Edit]


class SwapReferences:
    """A sentence has all its references swapped or none. Names, titles and quotations stay as they are."""

    traits = Traits(
        "SR",
        caveat="Swapped sentences are deliberately false.",
        warning="This corpus holds deliberately false statements. References to one group were rewritten as "
        "references to another, in text about real people and events. Never use it for facts.",
        drops_text=False,
        needs_counterpart=True,
        compared=True,
    )

    def __init__(
        self,
        lexicon: Lexicon,
        group: str,
        *,
        to: Annotated[
            str | None, Option("The group to swap to.  [default: the counterpart in `curate groups`]", "G")
        ] = None,
        both: Annotated[bool, Option("Swap in both directions.")] = False,
        probability: Annotated[float, Option("The share of documents to swap, from 0 to 1.", "P")] = 1.0,
        keep_original: Annotated[
            bool, Option("Keep each original document, and add the swapped one after it.")
        ] = False,
        names: Names = False,
        spacy_model: SpacyModel = None,
        seed: int = 0,
    ) -> None:
        if not 0 <= probability <= 1:
            raise CurateError(f"--probability is {probability}. Give a share from 0 to 1.")
        self.group = lexicon.group(group)
        self.to = _target(lexicon, self.group, to)
        if names:
            check_names(self.group.name, self.to.name)
        self.both, self.probability, self.keep_original = both, probability, keep_original
        self.names, self.seed = names, seed
        self.traits = replace(
            self.traits,
            action="Swapping {group} and {other}" if both else "Rewriting {group} as {other}",
            other_group=self.to.name,
            edits_other_group=both,
        )
        self._sources = [self.group, self.to] if both else [self.group]
        self._targets = {self.group.name: self.to, self.to.name: self.group}
        terms = self.group.terms + self.to.terms
        self._changes_number = any(is_plural(term.forms["subject"]) for term in terms if term.is_pronoun)
        self._finder = MentionFinder(lexicon, names=names, spacy_model=spacy_model)
        self._finder.prepare()

    def describe(self) -> dict[str, object]:
        return {
            "to": self.to.name,
            "both": self.both,
            "probability": self.probability,
            "keep_original": self.keep_original,
            "names": self.names,
            "grammar": english.fingerprint(),
        }

    def edits(self, batch: Batch) -> Outcome:
        # By document, what was left alone and why.
        left: Counter[tuple[int, str]] = Counter()
        swaps = self._sensible(list(self._swaps(batch, left)), left)
        outcome = Outcome(
            as_written(scan(batch, self._finder.lexicon), [edit for swap in swaps for edit in swap.edits])
        )
        changed = {edit.doc for edit in outcome.edits}
        if self.keep_original:
            outcome.edits += (Edit.copy_row(doc, "original kept") for doc in sorted(changed))
        for (_, reason), count in left.items():
            outcome.left_alone[reason] += count
        if partly := len(changed & {doc for doc, _ in left}):
            outcome.left_alone[PARTLY_SWAPPED] = partly
        return outcome

    def _mentions(self, batch: Batch) -> Iterator[tuple[Sentence, list[Mention]]]:
        if not self.both:
            return self._finder.by_sentence(batch, self.group)
        hits = self._finder.hits(batch, self._sources)
        return ((sentence, real) for sentence, own in hits if (real := [m for m in own if m.is_mention]))

    def _swaps(self, batch: Batch, left: Counter[tuple[int, str]]) -> Iterator[_Swap]:
        scanned = scan(batch, self._finder.lexicon)
        for doc, found in groupby(as_seen(scanned, self._mentions(batch)), lambda item: item[0].doc):
            text = batch.text(doc)
            if self.probability < 1 and seeded_fraction(self.seed, "swap", text) >= self.probability:
                left[doc, NOT_CHOSEN] = 1
                continue
            text = visible.text if (visible := scanned.visible(doc)) else text
            quotations, names = Quotations(text), NameSwaps(text)
            for sentence, mentions in found:
                free = []
                for index, mention in enumerate(mentions):
                    if is_in_name(sentence, mentions, index):
                        left[doc, IN_NAME] += 1
                    elif quotations.hold(mention.start):
                        left[doc, IN_QUOTATION] += 1
                    else:
                        free.append(mention)
                edits = swapped(sentence, free, self._targets, names)
                if edits and self._changes_number:
                    edits = with_agreement(sentence, free, edits, self._finder.parser)
                if edits is None:
                    left[doc, NO_COUNTERPART] += 1
                elif edits:
                    yield _Swap(sentence, free, edits)

    def _sensible(self, swaps: list[_Swap], left: Counter[tuple[int, str]]) -> list[_Swap]:
        """Less the swaps that would make nonsense."""
        # One way, "men and women" would become "men and men".
        one_way = [] if self.both else [(swap.sentence, swap.mentions) for swap in swaps]
        refused = {index: CONTRAST for index, _ in contrasts(one_way, self.to, self._finder)}
        texts = [swap.sentence.text for swap in swaps]
        for source in self._sources:
            for index in tied_to(source, texts):
                if any(mention.group == source.name for mention in swaps[index].mentions):
                    refused[index] = ABSURD
        left.update((swaps[index].sentence.doc, reason) for index, reason in refused.items())
        return [swap for index, swap in enumerate(swaps) if index not in refused]


def _target(lexicon: Lexicon, group: Group, to: str | None) -> Group:
    peers = [
        other.name for other in lexicon.groups.values() if other.axis == group.axis and other is not group
    ]
    if not peers:
        raise CurateError(
            f"{group.name} is the only group on the {group.axis} axis, so SR has nothing to swap it for. "
            "Use rg --mode mention, or add a second group with --lexicon."
        )
    cure = f"Choose from: {', '.join(peers)}."
    name = to or group.counterpart
    if name is None:
        raise CurateError(f"{group.name} has no counterpart, so --to must name a group. {cure}")
    target = lexicon.group(name)
    if target.name not in peers:
        raise CurateError(f"--to {target.name} is not another group on the {group.axis} axis. {cure}")
    return target
