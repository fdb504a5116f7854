"""The guard for an axis on which anyone's story may be retold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from curate.text.batch import Sentence
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import words_before
from curate.text.rewrite.first_names import load_first_names
from curate.text.rewrite.guards import reasons
from curate.text.rewrite.guards.guard import (
    CAPITAL_NEXT,
    LETTERS,
    MEMBERS,
    Candidate,
    Doubt,
    Guard,
    is_record,
    is_tied,
    stands_for_all,
    tells_of_past,
)
from curate.text.rewrite.guards.sensitive import Sign, SignFinder

_IS_PRONOUN = attrgetter("is_pronoun")
# In words.
_LONGEST_JIBE = 24
# Between a noun and the name that follows it, and between a name and the noun that describes it.
_APPOSITION = re.compile(r"(?:-in-law)?[.,:]? (?:\(|was |is |named |called )?(?:[A-Z][\w.]+ )?")
_WEDDED = re.compile(r"\bmarried [^,.]{0,20}[A-Z].{0,80}, (?:(?:the|a) )?(?:\w+ )?$")
_DESCRIBED = re.compile(r"(?: [A-Z][\w.'’-]*){0,3}(?: \([^()]*\))?, (?:an?|the|his|her)(?: [\w'’-]+){0,4} ")


class OpenGuard(Guard):
    """Most sentences are about one person and fit for a swap, so it takes a listed word to hold one back."""

    def __init__(self, sources: Sequence[Group], target: Group) -> None:
        own: dict[str, list[str]] = defaultdict(list)
        for group in sources:
            names = load_first_names().group_of.items()
            own[f"named {group.name}"] += (name for name, owner in names if owner == group.name)
            members = (term for term in group.terms if term.kind in MEMBERS and not term.unmarked)
            own[f"named for {group.name}"] += (t.forms["plural"] for t in members if "plural" in t.forms)
        for term in target.terms if target not in sources else ():
            if term.kind == "kinship" and "singular" in term.forms:
                own[f"other {term.concept}"].append(term.forms["singular"])
            elif term.kind in MEMBERS and not term.unmarked:
                own["other people"] += (word for form, word in term.forms.items() if form != "singular")
        super().__init__("open", sources, own)
        kinds = ("open persecution", "open fixed_term", "open exclusive", "only ", "named for ")
        self._of_anyone = SignFinder(
            {kind: words for kind, words in self._phrases.items() if kind.startswith(kinds)}
        )

    def _suspects(self, swaps: Sequence[Candidate]) -> Sequence[int]:
        """Most sentences have only pronouns, and few lists can hold those back."""
        simple = [index for index, swap in enumerate(swaps) if all(map(_IS_PRONOUN, swap.mentions))]
        found = self._of_anyone.find([swaps[index].sentence.text for index in simple])
        cleared = {index for place, index in enumerate(simple) if place not in found}
        return [index for index in range(len(swaps)) if index not in cleared]

    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None:
        sentence, mentions = swap.sentence, swap.mentions
        if not signs:
            return None
        kinds, groups = {sign.kind for sign in signs}, {mention.group for mention in mentions}
        nouns = [mention for mention in mentions if not mention.is_pronoun]
        is_about_group = any(_is_about_group(sentence, noun) for noun in nouns)
        if "open persecution" in kinds or (is_about_group and kinds & {"persecution", "open against_group"}):
            return reasons.PERSECUTION
        if "record" in kinds and is_record(
            sentence, [n for n in nouns if n.term.kind in (*MEMBERS, "compound")], signs
        ):
            return reasons.RECORD
        if "open fixed_term" in kinds or (is_about_group and "movement" in kinds):
            return reasons.MOVEMENT
        if any(
            s.kind == f"named for {group}" and _is_body(sentence.text, s) for s in signs for group in groups
        ):
            return reasons.MOVEMENT
        if is_tied(sentence.text, signs, groups, not is_about_group):
            return reasons.ABSURD
        if any(f"other {noun.term.concept}" in kinds for noun in nouns) or (
            is_about_group and "other people" in kinds
        ):
            return reasons.CONTRAST
        people = (noun for noun in nouns if noun.term.kind in (*MEMBERS, "kinship"))
        if kinds & {"insult", "open suspect"} and any(stands_for_all(sentence, noun) for noun in people):
            words = LETTERS.findall(sentence.text.lower())
            # A long sentence or one about the past is more often a report, unless someone speaks in it.
            signs_of_report = (len(words) > _LONGEST_JIBE) + tells_of_past(words)
            if "open speakers" in kinds:
                signs_of_report = 0
            if "insult" in kinds and not signs_of_report:
                return reasons.ABUSE
            if signs_of_report <= ("insult" in kinds):
                swap.doubt = Doubt.HOSTILE if kinds & {"insult", "open speakers"} else Doubt.ABUSIVE
        is_renamed = any(noun.term.kind == "name" for noun in nouns)
        # "The spokesman Anna Berg" is no odder than "he" said of her.
        nouns = [noun for noun in nouns if noun.term.kind not in ("role", "compound")]
        return (
            None
            if is_renamed or not any(_is_named(sentence, noun, signs) for noun in nouns)
            else reasons.NAME_STAYS
        )


def _is_body(text: str, plural: Sign) -> bool:
    """Whether the group's plural names a contest or a body that is for it: "Ladies' Singles", "School for Girls"."""
    return plural.start > 0 and (
        bool(CAPITAL_NEXT.match(text, plural.end)) or text.endswith((" for ", " of "), 0, plural.start)
    )


def _is_about_group(sentence: Sentence, member: Mention) -> bool:
    """As "women", "a female pilot", "as a woman" and an opening "Wives" are, but not "the woman"."""
    if member.term.kind not in MEMBERS:
        return member.term.kind == "kinship" and member.start == sentence.start and "plural" in member.forms
    if member.forms != ("singular",):
        return True
    return words_before(sentence.document, member.start, sentence.start)[0].lower() in (
        "a",
        "no",
        "any",
        "every",
        "per",
    )


def _is_named(sentence: Sentence, noun: Mention, signs: list[Sign]) -> bool:
    """Whether the noun is said of someone with one of its group's first names: "his wife Anna"."""
    text = sentence.document
    if noun.term.kind == "kinship" and _WEDDED.search(text, sentence.start, noun.start):
        return True
    for sign in signs:
        start, end = sentence.start + sign.start, sentence.start + sign.end
        if sign.kind != f"named {noun.group}" or start == noun.start:
            continue
        if start < noun.start:
            is_theirs = _DESCRIBED.fullmatch(text, end, noun.start)
        else:
            is_theirs = _APPOSITION.fullmatch(text, noun.end, start)
        if is_theirs and load_first_names().is_person(text, start, end):
            return True
    return False
