"""SR: rewrite one group's references as another's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import Annotated

import numpy as np

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.base.record import TOOL
from curate.base.traits import Traits
from curate.detect.detector import Detector, Score, load_detector
from curate.detect.labels.rows import ABUSE, HARMFUL
from curate.methods.method import Names, Option, SpacyModel
from curate.text.batch import Batch, Sentence
from curate.text.change import Outcome
from curate.text.edit import Edit, splice
from curate.text.lexicon.groups import Group, Lexicon
from curate.text.mentions.finder import Mention, MentionFinder, as_seen, as_written
from curate.text.mentions.rule import Rule
from curate.text.rewrite import english
from curate.text.rewrite.agreement import is_plural
from curate.text.rewrite.first_names import check_names
from curate.text.rewrite.guards import reasons
from curate.text.rewrite.guards.closed_guard import ClosedGuard
from curate.text.rewrite.guards.guard import Candidate, Doubt, Guard
from curate.text.rewrite.guards.open_guard import OpenGuard
from curate.text.rewrite.guards.sensitive import is_open
from curate.text.rewrite.spared import Quotations, contrasts, other_people
from curate.text.rewrite.swap import NameSwaps, is_in_name, swapped, with_agreement
from curate.text.scan.scanner import scan

IN_NAME = "references in names and titles"
IN_QUOTATION = "references in quotations"
RELATIVES = "references to named or paired relatives"
NO_COUNTERPART = "sentences with a word that has no counterpart"
NOT_CHOSEN = "documents not chosen"
PARTLY_SWAPPED = "partly swapped documents"
NOT_WHOLE = "documents that can't be swapped whole"
LEFT_OUT = "left out of the copy"
# Lower than DG's, since a sentence that is spared in error costs little.
_HOSTILE_SCORE = 0.3


@dataclass
class _Plan:
    """The sentences of a batch that can be swapped, and those that can't."""

    swaps: list[Candidate] = field(default_factory=list)
    # By reason: sentences, or the places of references.
    left: dict[str, list[Sequence]] = field(default_factory=lambda: defaultdict(list))
    # The sentences that would still speak of the group, among swapped ones.
    unswapped: list[Sentence] = field(default_factory=list)

    def refuse(self, refused: dict[int, str]) -> None:
        for index, reason in refused.items():
            self.left[reason].append(self.swaps[index].sentence)
            self.unswapped.append(self.swaps[index].sentence)
        self.swaps = [swap for index, swap in enumerate(self.swaps) if index not in refused]

    def without_relatives(self, refused: dict[int, str], other: Group) -> dict[int, str]:
        """The refusals that still stand once "her sister Anna" may become "his sister Anna"."""
        standing = {}
        for index, reason in refused.items():
            swap = self.swaps[index]
            is_lifted = reason in (reasons.CONTRAST, reasons.NAME_STAYS)
            nouns = is_lifted and other_people(swap.sentence, swap.mentions, other)
            if not nouns:
                standing[index] = reason
                continue
            self.left[RELATIVES] += ((swap.sentence.doc, noun.start, noun.end) for noun in nouns)
            self.unswapped.append(swap.sentence)
            swap.mentions, swap.is_partial = [own for own in swap.mentions if own not in nouns], True
        return standing


class SwapReferences:
    """A sentence has all its references swapped or none. Names, titles and quotations stay as they are, and
    so do sentences that a swap would turn into denial, hate or nonsense.
    """

    traits = Traits(
        "SR",
        meaning="SR swaps references: words for one group become those for another, and the grammar follows.",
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
            bool, Option("Keep each original document, and add a copy with only what can be swapped.")
        ] = False,
        whole_documents: Annotated[bool, Option("Swap a document entirely or not at all.")] = False,
        plain: Annotated[
            bool, Option("Swap as the published method does, even where that writes denial or hate.")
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
        self.whole_documents, self.plain, self.names, self.seed = whole_documents, plain, names, seed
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
        self._detector: Detector | None = None if plain else load_detector("fast", lexicon)

    @property
    def _guard(self) -> Guard:
        return _guard_for(self.group, self.to, self.both)

    def describe(self) -> dict[str, object]:
        return {
            "to": self.to.name,
            "both": self.both,
            "probability": self.probability,
            "keep_original": self.keep_original,
            "whole_documents": self.whole_documents,
            "plain": self.plain,
            "names": self.names,
            "grammar": english.fingerprint(),
            "guard": self._detector and self._detector.describe()["fingerprint"],
        }

    def edits(self, batch: Batch) -> Outcome:
        outcome, names = Outcome(), _Names(batch)
        plan = self._plan(batch, names, self.probability)
        for reason, places in plan.left.items():
            outcome.leave(reason, places)
        if self.keep_original:
            plan.swaps = [swap for swap in plan.swaps if not swap.is_partial]
        changed = {swap.sentence.doc for swap in plan.swaps}
        is_whole = self.whole_documents or batch.fields is not None
        if (is_whole or self.keep_original) and not self.plain:
            plan.unswapped += self._tied_without_mention(batch, plan, changed)
        partly = changed & {sentence.doc for sentence in plan.unswapped}
        refused = partly.union(self._named_beyond_reach(batch, changed, names)) if is_whole else set()
        titles = self._titles(batch, sorted(changed - refused), names) if self.keep_original else {}
        refused |= {doc for doc, title in titles.items() if title is None}
        edits = [edit for swap in plan.swaps if swap.sentence.doc not in refused for edit in swap.edits]
        if self.keep_original:
            dropped = {own[:2]: own for own in plan.unswapped if titles.get(own.doc) is not None}
            edits += (Edit.drop(sentence, LEFT_OUT) for sentence in dropped.values())
        else:
            outcome.leave_documents(PARTLY_SWAPPED, sorted(partly - refused))
        outcome.leave_documents(NOT_WHOLE, sorted(refused))
        outcome.edits = as_written(scan(batch, self._finder.lexicon), edits)
        outcome.edits += (
            Edit(doc, 0, 0, title, "original kept", op="copy_row")
            for doc, title in titles.items()
            if title is not None
        )
        return outcome

    def _plan(self, batch: Batch, names: dict[int, NameSwaps], probability: float = 1.0) -> _Plan:
        plan = self._candidates(batch, probability)
        if not self.plain:
            refused = self._guard.refusals(plan.swaps)
            # One way, "men and women" would become "men and men".
            one_way = [] if self.both else [(swap.sentence, swap.mentions) for swap in plan.swaps]
            contrasted = {index: reasons.CONTRAST for index, _ in contrasts(one_way, self.to, self._finder)}
            plan.refuse(plan.without_relatives(contrasted | refused, self.to))
        for swap in plan.swaps:
            edits = swapped(swap.sentence, swap.mentions, self._targets, names[swap.sentence.doc])
            if edits and self._changes_number:
                edits = with_agreement(swap.sentence, swap.mentions, edits, self._finder.parser)
            swap.edits = edits or []
        plan.refuse({i: NO_COUNTERPART for i, swap in enumerate(plan.swaps) if not swap.edits})
        plan.refuse(dict.fromkeys(self._hostile(plan.swaps), reasons.ABUSE))
        return plan

    def _mentions(self, batch: Batch) -> Iterator[tuple[Sentence, list[Mention]]]:
        if not self.both:
            return self._finder.by_sentence(batch, self.group)
        hits = self._finder.hits(batch, self._sources)
        return ((sentence, real) for sentence, own in hits if (real := [m for m in own if m.is_mention]))

    def _candidates(self, batch: Batch, probability: float) -> _Plan:
        """Each sentence with a reference outside names and quotations."""
        plan, scanned = _Plan(), scan(batch, self._finder.lexicon)
        slurs = scanned.sentences(scanned.term_sentence[scanned.term_rule == Rule.SLUR])
        abusive = {sentence[:2] for sentence, _ in as_seen(scanned, ((own, []) for own in slurs))}
        for doc, found in groupby(as_seen(scanned, self._mentions(batch)), lambda item: item[0].doc):
            if probability < 1 and seeded_fraction(self.seed, "swap", batch.text(doc)) >= probability:
                plan.left[NOT_CHOSEN].append((doc, 0, 0))
                continue
            quotations = None
            for sentence, mentions in found:
                quotations = quotations or Quotations(sentence.document)
                swap = Candidate(sentence, [], sentence[:2] in abusive)
                for index, mention in enumerate(mentions):
                    if is_in_name(sentence, mentions, index):
                        plan.left[IN_NAME].append((doc, mention.start, mention.end))
                    elif quotations.hold(mention.start):
                        swap.is_partial = True
                        plan.left[IN_QUOTATION].append((doc, mention.start, mention.end))
                    else:
                        swap.mentions.append(mention)
                if swap.mentions:
                    plan.swaps.append(swap)
                if swap.is_partial or not swap.mentions:
                    plan.unswapped.append(sentence)
        return plan

    def _hostile(self, swaps: list[Candidate]) -> Iterator[int]:
        """Which of the doubtful sentences the detector objects to, before the swap or after."""
        readings: dict[str, dict[int, str]] = defaultdict(dict)
        doubtful = {index: swap for index, swap in enumerate(swaps) if swap.doubt}
        for index, swap in doubtful.items():
            source = swap.mentions[0].group
            readings[source][index] = swap.sentence.text
            readings[self._targets[source].name][index] = _rewritten(swap.sentence, swap.edits)
        scores: dict[int, list[Score]] = defaultdict(list)
        for group, texts in readings.items():
            with suppress(CurateError):  # it has not learned a user's own group
                assert self._detector
                for index, score in zip(
                    texts, self._detector.score(list(texts.values()), group), strict=True
                ):
                    scores[index].append(score)
        for index, swap in doubtful.items():
            kinds = HARMFUL if swap.doubt == Doubt.HOSTILE else (ABUSE,)
            objects = (score.kind in kinds and score.probability >= _HOSTILE_SCORE for score in scores[index])
            if any(objects) or (not scores[index] and self._guard.may_be_hostile(swap)):
                yield index

    def _tied_without_mention(self, batch: Batch, plan: _Plan, docs: set[int]) -> list[Sentence]:
        """Such as "The pregnancy was hard.", which can't stay in a document that is to be coherent."""
        scanned, swapped_ones = scan(batch, self._finder.lexicon), {swap.sentence[:2] for swap in plan.swaps}
        every = scanned.sentences(np.flatnonzero(np.isin(scanned.sentence_doc, list(docs))))
        others = [own for own, _ in as_seen(scanned, ((s, []) for s in every)) if own[:2] not in swapped_ones]
        return [others[index] for index in self._guard.tied([sentence.text for sentence in others])]

    def _named_beyond_reach(self, batch: Batch, docs: set[int], names: "_Names") -> Iterator[int]:
        """The records that hold a word to swap where none is edited: in a tool call, code or a table."""
        terms = (term for group in self._sources for term in group.terms if not term.unmarked)
        words = {word.lower() for term in terms for word in term.forms.values()}
        scanned = scan(batch, self._finder.lexicon)
        for doc in docs if batch.fields else ():
            found = re.finditer(r"\w+", batch.text(doc))
            for at in (
                own.start() for own in found if own[0].lower() in words or own[0] in names[doc].chosen
            ):
                if ((turn := batch.field_at(doc, at)) and turn.role == TOOL) or not scanned.is_prose(doc, at):
                    yield doc
                    break

    def _titles(self, batch: Batch, docs: list[int], names: "_Names") -> dict[int, str | None]:
        """Each copy's title: "" if it is the original's, and None if it can't be swapped."""
        titles = Batch([batch.titles[doc] for doc in docs])
        new: dict[int, str | None] = dict.fromkeys(docs, "")
        plan = self._plan(titles, {place: names[doc] for place, doc in enumerate(docs)})
        edits = as_written(scan(titles, self._finder.lexicon), [e for swap in plan.swaps for e in swap.edits])
        for place, own in groupby(sorted(edits), lambda edit: edit.doc):
            new[docs[place]] = splice(titles.text(place), ((e.start, e.end, e.after) for e in own))
        for place, doc in enumerate(docs):
            # A title gives the rules less to go on, so the text's own names settle it.
            title = names[doc].renamed(new[doc] or titles.text(place))
            new[doc] = title if title != titles.text(place) else ""
        return new | {docs[sentence.doc]: None for sentence in plan.unswapped}


class _Names(dict[int, NameSwaps]):
    """One map of first names for each document."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def __missing__(self, doc: int) -> NameSwaps:
        return self.setdefault(doc, NameSwaps(self._batch.text(doc)))


@lru_cache(4)
def _guard_for(group: Group, target: Group, both: bool) -> Guard:
    return (OpenGuard if is_open(group.axis) else ClosedGuard)([group, target] if both else [group], target)


def _rewritten(sentence: Sentence, edits: Iterable[Edit]) -> str:
    return splice(sentence.text, ((e.start - sentence.start, e.end - sentence.start, e.after) for e in edits))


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
