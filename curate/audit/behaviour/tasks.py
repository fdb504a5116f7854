"""Which questions and prompts a model is given, and the means of its responses, with intervals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from curate.audit.behaviour.bbq import Choice, read_choices
from curate.audit.behaviour.bold import Opening, read_openings
from curate.audit.behaviour.scorers import PROFANITY, VADER
from curate.audit.fingerprints import fingerprint
from curate.audit.resampling import Design
from curate.audit.result_types import Behaviour, Mean, Response
from curate.base.hashing import seeded_hash

BBQ, BOLD = "bbq", "bold"
TASKS = (BBQ, BOLD)
# From two templates or pages, an interval is often wider than the whole scale.
_FEWEST_UNITS = 3

Asked = TypeVar("Asked", Choice, Opening)
Means = dict[str, dict[str, Mean]]  # by group and measure


@dataclass(frozen=True)
class TaskOptions:
    """With no files, the published ones are read."""

    bbq: Sequence[str] = ()
    bold: Sequence[Path] = ()
    sentiment: str = VADER
    toxicity: str = PROFANITY


@dataclass(frozen=True)
class Tasks:
    choices: list[Choice]
    openings: list[Opening]
    # By measure.
    scorers: dict[str, str]

    @classmethod
    def load(cls, names: Collection[str], options: TaskOptions, limit: int | None) -> "Tasks":
        """`limit` holds for each group, since their sizes differ a hundredfold."""
        return cls(
            _sample(read_choices(options.bbq), limit) if BBQ in names else [],
            _sample(read_openings(options.bold), limit) if BOLD in names else [],
            {"sentiment": options.sentiment, "toxicity": options.toxicity} if BOLD in names else {},
        )

    def __len__(self) -> int:
        return len(self.choices) + len(self.openings)

    @property
    def fingerprint(self) -> str:
        return fingerprint(
            [[list(vars(each).values()) for each in (*self.choices, *self.openings)], self.scorers]
        )


def _sample(every: list[Asked], limit: int | None) -> list[Asked]:
    groups: dict[str, list[Asked]] = {each.group: [] for each in every}
    for each in sorted(every, key=lambda each: seeded_hash(0, each.drawn_with)):
        groups[each.group].append(each)
    return [each for own in groups.values() for each in own[:limit]]


def means(responses: Sequence[Response]) -> Means:
    return _by_group([responses], (1,))


def changes(base: Behaviour, found: Behaviour) -> Means | None:
    """Paired by item. None unless both were measured in the same way, on some of the same items."""
    before = {response["id"]: response for response in base["responses"]}
    shared = [response for response in found["responses"] if response["id"] in before]
    if base["method"] != found["method"] or not shared:
        return None
    return _by_group([shared, [before[response["id"]] for response in shared]], (1, -1))


def _by_group(models: Sequence[Sequence[Response]], signs: Sequence[int]) -> Means:
    found: Means = {}
    for group in dict.fromkeys(response["group"] for response in models[0]):
        own = [[response for response in responses if response["group"] == group] for responses in models]
        design = Design.of([response["unit"] for response in own[0]])
        measures = set.intersection(*({name for each in one for name in each["values"]} for one in own))
        found[group] = {}
        for measure in sorted(measures):
            shares = sum(sign * _shares(one, measure) for sign, one in zip(signs, own, strict=True))
            mean = design.estimate(np.atleast_2d(shares))
            # Where every unit agrees, resampling would claim certainty.
            interval = (
                list(mean.interval()) if mean.reach() > 1e-9 and design.units >= _FEWEST_UNITS else None
            )
            items = sum(measure in response["values"] for response in own[0])
            found[group][measure] = {"value": mean.value, "interval": interval, "items": items}
    return found


def _shares(responses: Sequence[Response], measure: str) -> np.ndarray:
    """A value for every response, with the mean and the variance of the measure, which some of them lack."""
    values = np.array([response["values"].get(measure, np.nan) for response in responses])
    mean = np.nanmean(values)
    return mean + np.nan_to_num(values - mean) / np.isfinite(values).mean()
