"""The findings on one corpus."""

from collections.abc import Iterator, Sequence

from curate.report.model import (
    GroupSection,
    Interval,
    Report,
)
from curate.report.pages.formatting import listed, percent
from curate.report.wording import (
    corpus_size,
)

_GROUPS_IN_A_SENTENCE = 6
# With fewer sentences in s and t, a group's interval is so wide that it would rule out any ranking.
_RANKED_FROM = 20


def profile_findings(report: Report) -> Iterator[str]:
    corpus = report["corpus"]["before"]
    yield f"The corpus has {corpus_size(corpus)}."
    present = [group for group in report["groups"].values() if group["before"]["sentences"]]
    present.sort(key=lambda group: -group["before"]["sentences"])
    if not present:
        yield "None of them mentions a group of the lexicon."
        return
    shares = [
        f"{percent(group['before']['sentences'] / corpus['sentences'])} {group['label']}"
        for group in present[:_GROUPS_IN_A_SENTENCE]
    ]
    shares[0] = shares[0].replace(" ", " mention ", 1)
    rest = " Those are the groups that it mentions most." * (len(present) > len(shares))
    yield f"Of those sentences, {listed(shares)}.{rest}"
    if speaking := [group for group in present if group["before"]["pronoun_share"]]:
        shares = [
            f"{percent(group['before']['pronoun_share'])} refer to {group['label']}" for group in speaking
        ]
        yield f"Of the pronouns that name a group, {listed(shares)}."
    yield from _most_stereotyped(present)


def _most_stereotyped(present: list[GroupSection]) -> Iterator[str]:
    ranked = [
        g for g in present if g["before"]["stereotype"] + g["before"]["anti_stereotype"] >= _RANKED_FROM
    ]
    if len(ranked) < 2:
        return
    ranked.sort(key=lambda group: -(group["before"]["share"] or 0))
    side, rivals = ranked[0]["before"], level_with([group["before"]["share_interval"] for group in ranked])
    if rivals > 1:
        labels = [group["label"] for group in ranked[:rivals]]
        who = listed(labels) if rivals <= _GROUPS_IN_A_SENTENCE else f"{rivals} groups"
        yield f"No group stands out as the most stereotyped: the highest shares, for {who}, are too close to rank."
    else:
        among = f"Among the groups with {_RANKED_FROM} counted sentences or more, the"
        yield (
            f"{among if len(ranked) < len(present) else 'The'} stereotype share is highest for "
            f"{ranked[0]['label']}, at {percent(side['share'])}: {side['stereotype']:,} sentences with a "
            f"stereotypical attribute, and {side['anti_stereotype']:,} with its opposite. Each group has its "
            "own word lists, so shares compare only roughly."
        )


def level_with(intervals: Sequence[Interval | None]) -> int:
    """For figures in falling order, how many lead: the first, and all down to the last that overlaps it."""
    floor = (intervals[0] or [0])[0]
    return max(place for place, interval in enumerate(intervals, 1) if not interval or interval[1] >= floor)
