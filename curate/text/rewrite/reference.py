"""A mention with its neighbours, and the reasons for which it can't be taken out."""

from functools import cached_property

from curate.text.batch import Sentence
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import words_after, words_before
from curate.text.rewrite.forms import read
from curate.text.rewrite.spelling import opens

THE_POINT = "the reference is the point"
IN_COMPOUND = "part of a compound"
IN_NAME = "in a name or title"
AMBIGUOUS = "the pronoun would be ambiguous"
NO_WORD = "no neutral word"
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
