"""What a step that solves for a stereotype share leaves in its plan: its goal, and each document's weight."""

from typing import Literal

# Before Python 3.12, pydantic can check only this TypedDict.
from typing_extensions import TypedDict

GOAL_VERSION = 1
# Among the step's plan tables. The weights have the columns source, row and weight, and leave out those of 1.
GOAL, WEIGHTS = "goal.json", "weights.parquet"
# The column that holds a document's weight.
WEIGHT = "weight"
# Shares that differ by less than this read the same.
NEAR = 0.0005

# "coarse": one more sentence would pass the target. "one-sided": no sentence ties the group to an opposite.
Standing = Literal["reached", "coarse", "short", "under", "one-sided", "no data"]


class State(TypedDict):
    """The corpus after some change. Shares run from 0 to 1."""

    # Dropped, or weighted away.
    bytes_lost: float
    # By group: the stereotype share, and the share of its sentences that it lost.
    shares: dict[str, float | None]
    losses: dict[str, float]


class Loosened(TypedDict):
    # By setting, the least of some round values that gains all that the setting can.
    settings: dict[str, float]
    state: State


class Goal(TypedDict):
    format_version: int
    target: float
    tolerance: float
    max_loss: float
    # Of the text that the step received.
    bytes: int
    sentences: dict[str, int]
    before: State
    # After the drops that are made whatever the limits. None for weights.
    forced: State | None
    planned: State
    standings: dict[str, Standing]
    # What other limits would reach, if a target is short.
    loosened: list[Loosened]
    # The least change for each of several shares: within the limits and, if those bind, without them.
    curve: list[State]
    unlimited: list[State]
    # What other methods would do, by their labels.
    marks: dict[str, State]
