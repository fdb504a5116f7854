"""Find a batch's sentences that mention some groups, and have a detector score them."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.detect.detector import UNANSWERED, Confirming, Detector, Score
from curate.text.batch import Batch, Sentence
from curate.text.lexicon.groups import Lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.scan.scanner import NOT_MENTION, scan

# The encoder reads about this many characters. A longer sentence is read in windows around its mentions.
WINDOW = 480


# By group: the sentences that name it, each with the places where it does.
_Named = dict[str, list[tuple[Sentence, list[int]]]]


class Judged(NamedTuple):
    # Group by group. A sentence is there once for each group that it names.
    scored: list[tuple[Sentence, Score]]
    # The group that each was scored for.
    groups: list[str]
    # Sentences whose only reference is a pronoun. They are about one person, and are not scored.
    # Each row is a document, a start and an end.
    pronoun_only: NDArray[np.int64]
    # Sentences on which the detector gave no verdict.
    unanswered: int


class Judge:
    """spaCy settles doubtful hits only for a detector that can't, or when `spacy_model` asks for it."""

    def __init__(
        self, detector: Detector, lexicon: Lexicon, group: str | Sequence[str], spacy_model: str | None = None
    ) -> None:
        self.detector, self.lexicon = detector, lexicon
        self.groups = [lexicon.group(name).name for name in ([group] if isinstance(group, str) else group)]
        _check_groups(detector, self.groups)
        self._confirming: dict[str, tuple[Sequence[str], float]] = {}
        self._finder = None
        if spacy_model or not detector.settles_mentions:
            self._finder = MentionFinder(lexicon, spacy_model=spacy_model)
            self._finder.prepare()

    def confirm(self, kinds: Sequence[str], thresholds: Mapping[str, float]) -> dict[str, float] | None:
        """As `Confirming.confirm`, with a threshold for each group. None for any other detector."""
        if not isinstance(self.detector, Confirming):
            return None
        self._confirming = {group: (kinds, thresholds[group]) for group in self.groups}
        return self.detector.confirm(kinds, max(thresholds.values()))

    def judge(self, batch: Batch, among: Container[tuple[int, int, str]] | None = None) -> Judged:
        """`among` limits it to some sentences, each given by its document, its start and a group."""
        named, pronoun_only = self._parsed(batch, self._finder) if self._finder else self._by_rules(batch)
        scored, groups, unanswered = [], [], set()
        for group, mentions in named.items():
            if among is not None:
                mentions = [own for own in mentions if (*own[0][:2], group) in among]
            if batch.fields is not None:
                mentions = [own for own in mentions if batch.may_edit(own[0].doc, own[0].start)]
            for (sentence, _), scores in zip(mentions, self._scores(mentions, group), strict=True):
                if UNANSWERED in scores:
                    unanswered.add(sentence[:2])
                else:
                    scored.append((sentence, max(scores)))
                    groups.append(group)
        return Judged(scored, groups, pronoun_only, len(unanswered))

    def _scores(self, mentions: list[tuple[Sentence, list[int]]], group: str) -> list[list[Score]]:
        """Those of each sentence's excerpts."""
        if not mentions:
            return []
        if group in self._confirming:
            # So that no group's scores depend on another's threshold.
            cast(Confirming, self.detector).confirm(*self._confirming[group])
        excerpts = [_excerpts(sentence, starts) for sentence, starts in mentions]
        scores = iter(self.detector.score([text for own in excerpts for text in own], group))
        return [[next(scores) for _ in own] for own in excerpts]

    def _by_rules(self, batch: Batch) -> tuple[_Named, NDArray[np.int64]]:
        found, named = scan(batch, self.lexicon), {}
        is_target = np.array([name in self.groups for name in self.lexicon.groups])
        referring = is_target[found.term_group] & (found.term_verdict != NOT_MENTION)
        naming = referring & ~found.term_is_pronoun
        for group in self.groups:
            own = naming & (found.term_group == list(self.lexicon.groups).index(group))
            starts: dict[int, list[int]] = {}
            for number, start in zip(
                found.term_sentence[own].tolist(), found.term_span[own, 0].tolist(), strict=True
            ):
                starts.setdefault(number, []).append(start)
            named[group] = [(found.sentence(number), places) for number, places in starts.items()]
        only = np.setdiff1d(found.term_sentence[referring], found.term_sentence[naming])
        return named, np.column_stack((found.sentence_doc[only], found.sentence_span[only])).astype(np.int64)

    def _parsed(self, batch: Batch, finder: MentionFinder) -> tuple[_Named, NDArray[np.int64]]:
        named: _Named = {group: [] for group in self.groups}
        referring, naming = set(), set()
        for group in self.groups:
            for sentence, mentions in finder.by_sentence(batch, group):
                referring.add((sentence.doc, sentence.start, sentence.end))
                if starts := [mention.start for mention in mentions if not mention.is_pronoun]:
                    naming.add((sentence.doc, sentence.start, sentence.end))
                    named[group].append((sentence, starts))
        return named, np.array(sorted(referring - naming), np.int64).reshape(-1, 3)


def _check_groups(detector: Detector, groups: Sequence[str]) -> None:
    refusals = {}
    for group in groups:
        try:
            detector.check_group(group)
        except CurateError as error:
            if len(groups) == 1:
                raise
            refusals[group] = error
    if refusals:
        first, *others = refusals
        more = f" Nor does it know {', '.join(others)}." if others else ""
        raise CurateError(f"{refusals[first]}{more} Or name only groups that it knows.") from refusals[first]


def _excerpts(sentence: Sentence, mention_starts: list[int]) -> list[str]:
    if sentence.end - sentence.start <= WINDOW:
        return [sentence.text]
    excerpts, covered = [], -1
    for mention in mention_starts:
        if mention > covered:
            start = max(sentence.start, min(mention - WINDOW // 3, sentence.end - WINDOW))
            end = start + WINDOW
            excerpts.append(sentence.document[start:end])
            covered = end if end == sentence.end else end - WINDOW // 4
    return excerpts
