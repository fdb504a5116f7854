"""The guard for an axis on which anyone's story may be retold."""

import re
from collections import defaultdict
from collections.abc import Sequence

from curate.text.batch import Sentence
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import words_before
from curate.text.rewrite.first_names import load_first_names
from curate.text.rewrite.guards import reasons
from curate.text.rewrite.guards.guard import (
    CAPITAL_NEXT,
    MEMBERS,
    Candidate,
    Doubt,
    Guard,
    is_record,
    is_tied,
    stands_for_all,
)
from curate.text.rewrite.guards.sensitive import Sign

# Between a noun and the name that follows it, and between a name and the noun that describes it.
_APPOSITION = re.compile(r"(?:-in-law)?[.,:]? (?:\(|was |is |named |called )?(?:[A-Z][\w.]+ )?")
_DESCRIBED = re.compile(
    r"(?: [A-Z][\w.'’-]*){0,3}(?: \([^()]*\))?(?:,? (?:is|was)|,) (?:an?|the|his|her)(?: [\w'’-]+){0,4} "
)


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
        super().__init__("open", sources, own)
        pairs = ((sources[0], target), (target, sources[0]))
        self._for_anyone = {
            (old.name, t.concept) for old, new in pairs for t in new.terms if t.unmarked and t.kind == "role"
        }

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
        if any(f"other {noun.term.concept}" in kinds for noun in nouns):
            return reasons.CONTRAST
        if kinds & {"insult", "open suspect"} and any(stands_for_all(sentence, noun) for noun in nouns):
            swap.doubt = Doubt.HOSTILE if "insult" in kinds else Doubt.ABUSIVE
        is_renamed = any(noun.term.kind == "name" for noun in nouns)
        # "The actor Anna Berg" is as good as "the actress".
        nouns = [noun for noun in nouns if (noun.group, noun.term.concept) not in self._for_anyone]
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
    """As "women", "a female pilot" and "as a woman" are, but not "the woman"."""
    if member.term.kind not in MEMBERS:
        return False
    if member.forms != ("singular",):
        return True
    return words_before(sentence.document, member.start, sentence.start)[0].lower() in (
        "a",
        "no",
        "any",
        "every",
    )


def _is_named(sentence: Sentence, noun: Mention, signs: list[Sign]) -> bool:
    """Whether the noun is said of someone with one of its group's first names: "his wife Anna"."""
    text = sentence.document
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
