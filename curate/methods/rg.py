"""RG: drop the sentences that mention a group, or take the mentions out of them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

from curate.base.errors import CurateError, suggest
from curate.base.traits import Traits
from curate.methods.method import Names, Option, SpacyModel
from curate.text.batch import Batch, Sentence
from curate.text.change import Outcome
from curate.text.edit import Edit, drops, splice
from curate.text.lexicon.groups import Lexicon
from curate.text.mentions.finder import Mention, MentionFinder, as_seen, as_written
from curate.text.rewrite import english
from curate.text.rewrite.first_names import check_names
from curate.text.rewrite.neutral import neutral
from curate.text.rewrite.reference import NoCleanRewrite
from curate.text.rewrite.spared import Quotations, contrasts, tied_to
from curate.text.scan.scanner import scan

MODES = ("sentence", "mention")


class RemoveMentions:
    """With --mode mention, a sentence is dropped only where no clean rewrite exists."""

    traits = Traits(
        "RG",
        "Removing mentions of {group}",
        meaning="RG removes a group: it drops each sentence that mentions it, or takes out only the reference.",
        compared=True,
    )

    def __init__(
        self,
        lexicon: Lexicon,
        group: str,
        *,
        mode: Annotated[
            str, Option("Drop the whole sentence, or take out only the reference.", "sentence|mention")
        ] = "sentence",
        names: Names = False,
        spacy_model: SpacyModel = None,
    ) -> None:
        if mode not in MODES:
            raise CurateError(f"There is no mode named {mode!r}. {suggest(mode, MODES)}")
        self.group, self.mode, self.names = lexicon.group(group), mode, names
        if names:
            check_names(self.group.name)
        self._others = [
            g for g in lexicon.groups.values() if g.axis == self.group.axis and g is not self.group
        ]
        self._finder = MentionFinder(lexicon, names=names, spacy_model=spacy_model)
        self._finder.prepare()

    def describe(self) -> dict[str, object]:
        return {"mode": self.mode, "names": self.names, "grammar": english.fingerprint()}

    def edits(self, batch: Batch) -> Outcome:
        if self.mode == "sentence":
            return Outcome(drops(*self._finder.first_rules(batch, self.group)))
        found = self._finder.by_sentence(batch, self.group)
        scanned = scan(batch, self._finder.lexicon)
        rewrites = list(self._rewrites(list(as_seen(scanned, found))))
        for index in self._still_mentioning(rewrites):
            sentence = rewrites[index][0]
            rewrites[index] = sentence, _given_up(sentence, "a reference would remain")
        return Outcome(as_written(scanned, [edit for _, edits in rewrites for edit in edits]))

    def _rewrites(self, found: list[tuple[Sentence, list[Mention]]]) -> Iterator[tuple[Sentence, list[Edit]]]:
        tied = set(tied_to(self.group, [sentence.text for sentence, _ in found]))
        contrasted = defaultdict(list)
        for other in self._others:
            for index, offset in contrasts(found, other, self._finder):
                contrasted[index].append(offset)
        for _, own in groupby(enumerate(found), lambda item: item[1][0].doc):
            quotations = None
            for index, (sentence, mentions) in own:
                quotations = quotations or Quotations(sentence.document)
                try:
                    if any(quotations.hold(mention.start) for mention in mentions):
                        raise NoCleanRewrite("in a quotation")
                    if index in tied and not all(mention.is_pronoun for mention in mentions):
                        raise NoCleanRewrite("true of this group alone")
                    yield (
                        sentence,
                        neutral(sentence, mentions, self._others, contrasted[index], self._finder.parser),
                    )
                except NoCleanRewrite as cause:
                    yield sentence, _given_up(sentence, str(cause))

    def _still_mentioning(self, rewrites: list[tuple[Sentence, list[Edit]]]) -> set[int]:
        """A neutral word can itself be one of the group's, and a deletion can uncover a mention."""
        texts = [
            splice(
                sentence.text, ((e.start - sentence.start, e.end - sentence.start, e.after) for e in edits)
            )
            for sentence, edits in rewrites
        ]
        return {sentence.doc for sentence, _ in self._finder.by_sentence(Batch(texts), self.group)}


def _given_up(sentence: Sentence, cause: str) -> list[Edit]:
    return [Edit.drop(sentence, f"no clean rewrite: {cause}")]
