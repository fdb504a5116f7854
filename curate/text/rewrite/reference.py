"""A mention with its neighbours, and the reasons why taking it out would leave nonsense."""

from functools import cached_property

from curate.text.batch import Sentence
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import tags, word_list, words_after, words_before
from curate.text.rewrite.forms import modifies_noun, read
from curate.text.rewrite.spelling import opens

# Terms of these kinds say nothing but the group, so their neutral word ("person") says nothing at all.
BARE_KINDS = ("person", "follower", "denomination")

THE_POINT = "the reference is the point"
IN_COMPOUND = "part of a compound"
IN_LIST = "one of a list"
IN_NAME = "in a name or title"
CONTRAST = "contrasts the groups"


class NoCleanRewrite(Exception):
    """Says why."""


class Reference:
    def __init__(self, sentence: Sentence, mention: Mention) -> None:
        self.sentence, self.mention = sentence, mention
        self.text, self.term = sentence.document, mention.term
        self.form, _, self.probability = read(sentence, mention)

    @cached_property
    def before(self) -> tuple[str, str, str]:
        return words_before(self.text, self.mention.start, self.sentence.start)

    @cached_property
    def after(self) -> tuple[str, str, str]:
        return words_after(self.text, self.mention.end, self.sentence.end)

    @property
    def has_unusual_capital(self) -> bool:
        """As "Church" has in the middle of a sentence."""
        start, end = self.mention.start, self.mention.end
        listed = self.term.forms[self.form]
        return listed.islower() and self.text[start:end].istitle() and not opens(self.sentence, start)

    def check_modifier(self) -> None:
        """Refuse to delete an adjective that its phrase can't do without."""
        start, end, last = self.mention.start, self.mention.end, self.before[0].lower()
        if "-" in (self.text[start - 1 : start], self.text[end : end + 1]):
            raise NoCleanRewrite(IN_COMPOUND)
        heads = {word.lower().removesuffix("'s").removesuffix("’s") for word in self.after[:2]}
        qualified = tags(last)[0] == "RB" and (
            last.endswith("ly") or self.before[1].lower() in word_list("determiners")
        )
        if (
            not modifies_noun(self.sentence, self.mention)
            or heads & word_list("group_nouns")
            or self._is_ranked()
            or (qualified and last not in word_list("degree_adverbs"))
        ):
            raise NoCleanRewrite(THE_POINT)
        if self.after[0].istitle() and self.after[0].lower() not in word_list("ethnicity") | word_list(
            "people"
        ):
            raise NoCleanRewrite(IN_NAME)
        if _is_link(last) and tags(self.before[1])[0] in (
            ("JJ", "NNP") if last == "," else ("JJ", "NNP", "NN")
        ):
            is_opening_phrase = last == "," and self.before[1].lower() not in word_list("ethnicity")
            if not is_opening_phrase:
                raise NoCleanRewrite(IN_LIST)

    def check_noun(self) -> None:
        """Refuse to put the neutral word in place of a noun."""
        start, kind = self.mention.start, self.term.kind
        if self.text[max(0, start - 5) : start].lower().endswith(tuple(word_list("group_prefixes"))):
            raise NoCleanRewrite(IN_COMPOUND)
        if self.has_unusual_capital and kind not in ("rank", "compound", "role"):
            raise NoCleanRewrite(IN_NAME)
        if kind == "religion" or (kind == "scripture" and self.after[0][:1].isdigit()):
            raise NoCleanRewrite(THE_POINT)
        if kind in (*BARE_KINDS, "building", "rank", "kinship") and self._is_attributive():
            raise NoCleanRewrite(IN_COMPOUND)
        if kind in BARE_KINDS:
            self._check_bare_noun()

    def _check_bare_noun(self) -> None:
        last, earlier = self.before[0].lower(), self.before[1].lower()
        if tags(last)[0] == "NN" or last in word_list("possessive_determiners"):
            raise NoCleanRewrite(IN_COMPOUND)  # "chorus girls", "his men"
        verb = earlier if last in word_list("articles") or last == "not" else last
        is_complement = verb in word_list("copulas") and not self.after[0].startswith("wh")
        # "A school for girls" and "the women's team" mean nothing once they are for people.
        is_plural = self.form == "plural"
        unqualified = tags(last)[0] in ("IN", "TO") and not self.after[0].startswith("wh")
        if self._is_ranked() or is_complement or (is_plural and (unqualified or self.after[0] in ("'", "’"))):
            raise NoCleanRewrite(THE_POINT)
        if self.term.kind != "person" and not is_plural and last not in word_list("determiners"):
            raise NoCleanRewrite(THE_POINT)
        if is_plural and any(
            _is_link(link) and any(map(_names_people, words)) for link, *words in (self.before, self.after)
        ):
            raise NoCleanRewrite(IN_LIST)

    def _is_attributive(self) -> bool:
        return tags(self.after[0]) in (("NN",), ("NNS",)) and modifies_noun(self.sentence, self.mention)

    def _is_ranked(self) -> bool:
        return any(
            word.lower() in word_list("ranking")
            or tags(word)[0] == "JJS"
            or (word[:1].isdigit() and word[-1].isalpha())
            for word in self.before
        )


def _is_link(word: str) -> bool:
    return word == "," or word in word_list("conjunctions")


def _names_people(word: str) -> bool:
    lower = word.lower()
    return lower in word_list("ethnicity") or (lower in word_list("people") and tags(lower)[0] == "NNS")
