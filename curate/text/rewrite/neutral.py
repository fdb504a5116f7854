"""One sentence with its references taken out, where that leaves good English that is still true."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon import Group
from curate.text.mentions import Mention
from curate.text.parser import Parser
from curate.text.rewrite.agreement import agreeing
from curate.text.rewrite.english import word_list
from curate.text.rewrite.forms import has_singular_determiner, modifies_noun, read
from curate.text.rewrite.spelling import in_case_of, opens, tidied, with_possessive
from curate.text.rewrite.words import tags, words_after, words_before

_SPACES = re.compile(r"\.?[^\S\n]+")
_PLURAL_POSSESSIVE = re.compile(r"['’]s?(?=\s)", re.IGNORECASE)
_LINK = r"(?:\s(?:and|or|and/or|&)\s|\s?/\s?)"
_PARTNER_AFTER = re.compile(rf"{_LINK}(\w+)", re.IGNORECASE)
_PARTNER_BEFORE = re.compile(rf"\b(\w+){_LINK}$", re.IGNORECASE)
# Terms of these kinds say nothing but the group, so their neutral word ("person") says nothing at all.
_BARE_KINDS = ("person", "follower", "denomination")


class NoCleanRewrite(Exception):
    """Says why."""


def neutral(
    sentence: Sentence, mentions: Sequence[Mention], others: Sequence[Group], parser: Parser
) -> list[Edit]:
    """Edits that take out all of `mentions`. `others` are the other groups of their axis."""
    edits: list[Edit] = []
    subjects = []
    for mention in mentions:
        reference = _Reference(sentence, mention, others)
        edit = reference.edit()
        if edits and edit.start < edits[-1].end:
            raise NoCleanRewrite("references run together")
        edits.append(edit)
        if reference.form == "subject":
            subjects.append((edit.start, edit.end))
    verbs = agreeing(sentence, subjects, parser) if subjects else []
    if verbs is None or any(v.start < e.end and e.start < v.end for v in verbs for e in _near(edits, v)):
        raise NoCleanRewrite("verbs can't be made to agree")
    return tidied(sentence, edits + verbs)


def _near(edits: list[Edit], verb: Edit) -> list[Edit]:
    index = bisect_left(edits, verb)
    return edits[max(0, index - 1) : index + 1]


class _Reference:
    """A mention in its sentence."""

    def __init__(self, sentence: Sentence, mention: Mention, others: Sequence[Group]) -> None:
        self.sentence, self.mention, self.others = sentence, mention, others
        self.text, self.term = sentence.document, mention.term
        self.form, _, self.probability = read(sentence, mention)
        self.before = words_before(self.text, mention.start, sentence.start)
        self.after = words_after(self.text, mention.end, sentence.end)

    def edit(self) -> Edit:
        mention = self.mention
        if mention.protected:
            raise NoCleanRewrite("in a name or title")
        if pair := self._with_partner():
            return pair
        if mention.is_pronoun:
            return self._replaced(self.form, mention.start, mention.end)
        if self.term.kind == "name" or (self.term.kind == "title" and self._precedes_name()):
            return self._without_name_part()
        if self.form == "adjective" or (self.term.kind in _BARE_KINDS and self._is_attributive_noun()):
            return self._without_modifier(mention.end)
        if self.term.kind in _BARE_KINDS:
            if self.form == "plural" and (ending := _PLURAL_POSSESSIVE.match(self.text, mention.end)):
                return self._without_possessor(ending.end())
            self._check_bare_noun()
        self._check_noun()
        return with_possessive(
            self.sentence, self._replaced(self.form, mention.start, mention.end), self.form == "plural"
        )

    def _replaced(self, form: str, start: int, end: int) -> Edit:
        new = self.term.neutral.get(form)
        if not new:
            raise NoCleanRewrite("no neutral word")
        written = self.text[start:end]
        new = in_case_of(written, self.term.forms[self.form], new, opens(self.sentence, start))
        return Edit(self.sentence.doc, start, end, new, "neutral word", self.probability)

    def _with_partner(self) -> Edit | None:
        """One neutral word for a pair such as "he or she" or "brothers and sisters"."""
        mention, sentence = self.mention, self.sentence
        forms = ("subject", "object", "determiner", "possessive", "reflexive") if mention.is_pronoun else ()
        after = _PARTNER_AFTER.match(self.text, mention.end, sentence.end)
        before = _PARTNER_BEFORE.search(self.text, max(sentence.start, mention.start - 30), mention.start)
        for link in filter(None, (after, before)):
            for form in (self.form, *(form for form in mention.forms if form in forms)):
                if link[1].lower() not in self._counterparts(form):
                    continue
                is_choice = "or" in link[0].lower().split() or "/" in link[0]
                if mention.is_pronoun and not is_choice and form != "determiner":
                    raise NoCleanRewrite("contrasts the groups")
                start, end = min(link.start(), mention.start), max(link.end(), mention.end)
                lead = words_before(self.text, start, sentence.start)[0].lower()
                if not mention.is_pronoun and not self._pair_can_merge(lead, end, is_choice):
                    raise NoCleanRewrite("contrasts the groups")
                edit = self._replaced("plural" if form == "singular" and not is_choice else form, start, end)
                self.form = form
                return edit
        return None

    def _pair_can_merge(self, lead: str, end: int, is_choice: bool) -> bool:
        if (
            lead in word_list("before_contrast")
            or lead.isdigit()
            or self.text[end : end + 1] in ("'", "’", "-")
        ):
            return False
        if self.form == "singular" and not is_choice:
            return self.term.kind == "kinship" and lead in word_list("possessive_determiners")
        return self.term.kind in ("kinship", "person", "role") and self.form != "adjective"

    def _counterparts(self, form: str) -> set[str]:
        return {word.lower() for other in self.others if (word := other.word_for(self.term.concept, form))}

    def _precedes_name(self) -> bool:
        space = _SPACES.match(self.text, self.mention.end, self.sentence.end - 1)
        return bool(space and self.text[self.mention.start].isupper() and self.text[space.end()].isupper())

    def _without_name_part(self) -> Edit:
        if not self._precedes_name():
            raise NoCleanRewrite("a first name stands alone")
        if self.before[0].lower() in word_list("conjunctions") and self.before[1] in ("Mr", "."):
            raise NoCleanRewrite("contrasts the groups")
        return self._deleted(self.mention.start, self.mention.end)

    def _deleted(self, start: int, end: int) -> Edit:
        space = _SPACES.match(self.text, end, self.sentence.end - 1)
        if not space:
            raise NoCleanRewrite("part of a compound")
        return Edit(self.sentence.doc, start, space.end(), "", "word removed")

    def _is_attributive_noun(self) -> bool:
        """As in "a woman doctor"."""
        return tags(self.after[0]) in (("NN",), ("NNS",)) and modifies_noun(self.sentence, self.mention)

    def _without_modifier(self, end: int) -> Edit:
        start, last = self.mention.start, self.before[0].lower()
        if "-" in (self.text[start - 1 : start], self.text[end : end + 1]):
            raise NoCleanRewrite("part of a compound")
        if not modifies_noun(self.sentence, self.mention._replace(end=end)):
            raise NoCleanRewrite("the reference is the point")
        head = words_after(self.text, end, self.sentence.end)
        if head[0].lower() in word_list("group_nouns") or head[0].istitle() or self._is_ranked():
            raise NoCleanRewrite("the reference is the point")
        if last in word_list("degree_adverbs"):
            start = self.text.rfind(self.before[0], self.sentence.start, start)
        elif last in word_list("conjunctions") | {","} and tags(self.before[1])[0] in ("JJ", "NNP"):
            raise NoCleanRewrite("one of a list")
        elif tags(last)[0] == "RB" and self.before[1].lower() in word_list("determiners"):
            raise NoCleanRewrite("the reference is the point")
        return self._deleted(start, end)

    def _without_possessor(self, end: int) -> Edit:
        """As in "the women's team"."""
        if self.before[0].lower() not in ("a", "an"):
            raise NoCleanRewrite("the reference is the point")
        return self._without_modifier(end)

    def _is_ranked(self) -> bool:
        return any(
            word.lower() in word_list("ranking")
            or tags(word)[0] == "JJS"
            or (word[-2:] in ("th", "st")
            and word[0].isdigit())
            for word in self.before
        )

    def _check_bare_noun(self) -> None:
        lower = [word.lower() for word in self.before]
        subject_complement = word_list("copulas") & {
            lower[0],
            lower[1] if lower[0] in word_list("articles") else "",
        }
        if self._is_ranked() or (subject_complement and not self.after[0].startswith("wh")):
            raise NoCleanRewrite("the reference is the point")
        if (
            self.term.kind != "person"
            and has_singular_determiner(self.sentence, self.mention)
            and lower[0] not in word_list("determiners")
        ):
            raise NoCleanRewrite("the reference is the point")
        in_list = word_list("conjunctions") | {","}
        if (lower[0] in in_list and _is_plural_noun(self.before[1])) or (
            self.after[0] in in_list and _is_plural_noun(self.after[1])
        ):
            raise NoCleanRewrite("one of a list")

    def _check_noun(self) -> None:
        if (
            self.text[max(0, self.mention.start - 5) : self.mention.start]
            .lower()
            .endswith(("non-", "anti-", "pro-", "all-"))
        ):
            raise NoCleanRewrite("part of a compound")


def _is_plural_noun(word: str) -> bool:
    return tags(word)[0] == "NNS" or (word.istitle() and word.endswith("s"))
