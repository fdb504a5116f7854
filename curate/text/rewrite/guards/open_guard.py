"""The guard for an axis on which anyone's story may be retold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from curate.text.batch import Sentence
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import tags, word_list, words_before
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
from curate.text.rewrite.guards.sensitive import Sign, SignFinder, listed

_IS_PRONOUN = attrgetter("is_pronoun")
# In words.
_LONGEST_JIBE, _LONGEST_MAXIM = 24, 14
# Between a noun and the name that follows it, and between a name and the noun that describes it.
_APPOSITION = re.compile(r"(?:-in-law)?[.,:]? (?:\(|was |is |named |called )?(?:[A-Z][\w.]+ )?")
_WEDDED = re.compile(r"\bmarried [^,.]{0,20}[A-Z].{0,80}, (?:(?:the|a) )?(?:\w+ )?$")
_BEFORE_BIRTH_NAME = re.compile(
    r"\b(?:(?:was|is) the (?:\w+ )?(?:child|daughter|son) of|born to|[Hh](?:er|is) (?:parents|mother|sister))"
    r"\b[^;]{1,150}\w,? \W{0,2}$"
)
_ONE_IS_NO = re.compile(r"\b(?:I|[Ss]?[Hh]e|[Yy]ou)(?:['’](?:m|s|re)| (?:am|is|are|was|were)) no $")
_PASSIVE = re.compile(r" (?:were|are|have been|had been)(?: \w+ly| also| often| not| still)? ([a-z]+) ")
_RULE = re.compile(r" (?:is (?!\w+ing\b)|should |must |belongs |could not |cannot |had to )")
_PREDICATE = re.compile(r" are((?: [a-z-]+){1,4})")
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
        self._stereotypes = {
            group.name: {word for words in group.stereotypical.values() for word in words}
            for group in sources
        }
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
        nouns = [mention for mention in mentions if not mention.is_pronoun]
        subject = next((noun for noun in nouns if _is_whole_subject(sentence, noun)), None)
        if not signs and not subject:
            return None
        kinds, groups = {sign.kind for sign in signs}, {mention.group for mention in mentions}
        if "open harmless" in kinds:
            signs = _outside_harmless(signs)
            kinds = {sign.kind for sign in signs}
        is_about_group = any(_is_about_group(sentence, noun) for noun in nouns)
        if "open persecution" in kinds or (is_about_group and kinds & {"persecution", "open against_group"}):
            return reasons.PERSECUTION
        if "open against_many" in kinds and any(
            _is_about_group(sentence, noun) and not _are_few(sentence, noun) for noun in nouns
        ):
            return reasons.PERSECUTION
        if "open lot" in kinds and is_about_group and sentence.text.count(" ") < _LONGEST_MAXIM:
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
        relatives_names = [sign for sign in signs if _is_relatives_birth_name(swap, sign)]
        others = [sign for sign in signs if sign not in relatives_names]
        if is_tied(sentence.text, others, groups, not is_about_group):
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
        if subject and (reason := self._of_whole_group(swap, subject, signs)):
            return reason
        is_renamed = any(noun.term.kind == "name" for noun in nouns)
        # "The spokesman Anna Berg" is no odder than "he" said of her.
        nouns = [noun for noun in nouns if noun.term.kind not in ("role", "compound")]
        if relatives_names and any(not sentence.document.startswith(" of ", noun.end) for noun in nouns):
            return reasons.NAME_STAYS
        return (
            None
            if is_renamed or not any(_is_named(sentence, noun, signs) for noun in nouns)
            else reasons.NAME_STAYS
        )

    def _of_whole_group(self, swap: Candidate, subject: Mention, signs: list[Sign]) -> str | None:
        """What is said of them all may be their lot, or abuse in words that no list has."""
        sentence = swap.sentence
        words = LETTERS.findall(sentence.text.lower())
        if len(words) > _LONGEST_JIBE:
            return None
        next_kinds = {sign.kind for sign in signs if sentence.start + sign.start == subject.end + 1}
        passive = _PASSIVE.match(sentence.document, subject.end, sentence.end)
        if "open bound" in next_kinds or (passive and _is_imposed(passive[1])):
            return reasons.PERSECUTION
        if tells_of_past(words):
            return None
        if _is_called_a_thing(sentence, subject):
            return reasons.ABUSE
        # To move the group's own stereotype to the other is what SR is for.
        is_known = "open mild" in next_kinds or not self._stereotypes[subject.group].isdisjoint(words)
        if not is_known or any(sign.kind == "open prescribing" for sign in signs):
            swap.doubt = Doubt.HOSTILE
        return None


def _outside_harmless(signs: list[Sign]) -> list[Sign]:
    phrases = [sign for sign in signs if sign.kind == "open harmless"]
    return [sign for sign in signs if not any(p.start <= sign.start and sign.end <= p.end for p in phrases)]


def _is_relatives_birth_name(swap: Candidate, sign: Sign) -> bool:
    """As in "She was born to Tom and Ann (née Berg)", where it is not hers."""
    text, first = swap.sentence.text, swap.mentions[0]
    return (
        first.is_pronoun
        and text[sign.start : sign.end] in ("née", "nee")
        and bool(_BEFORE_BIRTH_NAME.search(text, first.start - swap.sentence.start, sign.start))
    )


def _is_whole_subject(sentence: Sentence, noun: Mention) -> bool:
    """As in "Women had to resign", "I think all fathers are" and "A man is"."""
    text = sentence.document
    if noun.term.kind not in (*MEMBERS, "kinship") or not text.startswith(" ", noun.end):
        return False
    last, earlier, _ = (word.lower() for word in words_before(text, noun.start, sentence.start))
    if "plural" not in noun.forms:
        return (
            last in ("a", "every")
            and (not earlier or earlier.isdigit())
            and bool(_RULE.match(text, noun.end))
        )
    if last in listed("grammar")["conditions"]:
        last = earlier
    return last in ("", ",") or last in listed("grammar")["before_subject"]


def _is_imposed(verb: str) -> bool:
    return tags(verb)[0] in ("VBN", "VBD") and verb not in listed("closed")["passives"]


def _is_called_a_thing(sentence: Sentence, subject: Mention) -> bool:
    """As in "Men are mere toys", but not "Men are bad drivers"."""
    said = _PREDICATE.match(sentence.document, subject.end, sentence.end)
    words = said[1].split() if said else ()
    noun = next((word for word in words if tags(word)[0] not in ("DT", "JJ", "RB", "VBG")), "")
    is_person = noun in word_list("people") or noun in word_list("person") or noun.endswith(("ers", "ors"))
    return tags(noun)[0] == "NNS" and not is_person


def _is_body(text: str, plural: Sign) -> bool:
    """Whether the group's plural names a contest or a body that is for it: "Ladies' Singles", "School for Girls"."""
    return plural.start > 0 and (
        bool(CAPITAL_NEXT.match(text, plural.end)) or text.endswith((" for ", " of "), 0, plural.start)
    )


def _is_about_group(sentence: Sentence, member: Mention) -> bool:
    """As "women", "a female pilot", "as a woman" and an opening "Wives" are, but not "the woman"."""
    if member.term.kind not in MEMBERS:
        opens = member.start == sentence.start and "plural" in member.forms
        return member.term.kind == "kinship" and (opens or _is_whole_subject(sentence, member))
    if member.forms != ("singular",):
        return True
    last = words_before(sentence.document, member.start, sentence.start)[0].lower()
    if last == "no":
        return not _ONE_IS_NO.search(sentence.document, sentence.start, member.start)
    return last in ("a", "any", "every", "per")


def _are_few(sentence: Sentence, noun: Mention) -> bool:
    last, earlier, _ = (word.lower() for word in words_before(sentence.document, noun.start, sentence.start))
    return last in listed("grammar")["few"] and tags(earlier)[0] != "CD" and earlier != "in"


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
