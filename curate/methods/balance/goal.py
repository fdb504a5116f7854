"""Solve a problem, and say how far it got, which limits stopped it, and what each step of the way costs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from curate.base.plans.goal import GOAL_VERSION, NEAR, Goal, Loosened, Standing, State
from curate.methods.balance.counts import BYTES, Numbers, by_kind, shares
from curate.methods.balance.problem import Limits, Problem

# By setting, round values to try in place of the user's, from the tightest to the loosest.
Ladders = Mapping[str, Sequence[float]]

_POINTS_ON_A_CURVE = 8


class Solved:
    def __init__(self, problem: Problem, limits: Limits, ladders: Ladders, names: Sequence[str]) -> None:
        self._problem, self._limits, self._names = problem, limits, names
        self._ladders = {name: values for name, values in ladders.items() if values}
        self.x = problem.solve(limits)

    def goal(self, mentioning_bytes: float) -> Goal:
        """`mentioning_bytes` are those of the sentences that mention a target."""
        problem, names = self._problem, self._names
        standings = {names[group]: self._standing(group) for group in problem.targets}
        loosened = list(self._loosened()) if "short" in standings.values() else []
        loosest = self._lifted(*self._ladders)
        forced = self._state(np.zeros_like(self.x)) if problem.is_whole else None
        removed: State = {
            "bytes_lost": mentioning_bytes,
            "shares": dict.fromkeys(standings),
            "losses": dict.fromkeys(standings, 1.0),
        }
        return {
            "format_version": GOAL_VERSION,
            "target": problem.target,
            "tolerance": self._limits["tolerance"] / 100,
            "max_loss": self._limits["max_loss"] / 100,
            "bytes": int(problem.before[BYTES]),
            "sentences": dict(zip(names, map(int, by_kind(problem.before)[0]), strict=True)),
            "before": self._state_of(problem.before, 0.0),
            "forced": forced,
            "planned": self._state(self.x),
            "standings": standings,
            "loosened": loosened,
            "curve": self._curve(self._limits, self.x),
            "unlimited": self._curve(loosest, problem.solve(loosest)) if loosened else [],
            "marks": ({"DG": forced} if forced else {}) | {"RG": removed},
        }

    def _standing(self, group: int) -> Standing:
        problem, left = self._problem, self._problem.left(self.x)
        _, s, t = by_kind(left)[:, group]
        if not s + t:
            return "no data"
        if s / (s + t) <= problem.target + NEAR:
            return "reached" if group in problem.thinned else "under"
        if not t:
            return "one-sided"
        return "coarse" if problem.is_whole and s - 1 < problem.target * (s + t - 1) - 1e-9 else "short"

    def _loosened(self) -> Iterator[Loosened]:
        """Each setting that would gain something alone; then several together, if that would gain more."""
        now = self._lowest(self._limits)
        alone = {name: self._lowest(self._lifted(name)) for name in self._ladders}
        yield from (self._enough([name]) for name, lowest in alone.items() if lowest < now - NEAR)
        if self._lowest(self._lifted(*self._ladders)) < min([now, *alone.values()]) - NEAR:
            yield self._enough(list(self._ladders))

    def _lifted(self, *names: str) -> dict[str, float]:
        return {**self._limits, **{name: self._ladders[name][-1] for name in names}}

    def _enough(self, names: Sequence[str]) -> Loosened:
        """The least loosening of those settings that gains all that they can."""
        limits = self._lifted(*names)
        lowest = self._lowest(limits)
        for name in reversed(names):
            for value in (self._limits[name], *self._ladders[name]):
                limits[name] = value
                if self._lowest(limits) <= lowest + NEAR:
                    break
        settings = {name: float(limits[name]) for name in names if limits[name] != self._limits[name]}
        return {"settings": settings, "state": self._state(self._problem.solve(limits))}

    def _lowest(self, limits: Limits) -> float:
        return float(self._problem.reached(self._problem.furthest(limits)).sum())

    def _curve(self, limits: Limits, last: Numbers) -> list[State]:
        problem, nothing = self._problem, np.zeros_like(last)
        ways = np.linspace(problem.reached(nothing), problem.reached(last), _POINTS_ON_A_CURVE + 1)[1:-1]
        between = [problem.cheapest(limits, goals, last) for goals in ways] if last.any() else []
        return [self._state(x) for x in (nothing, *between, last)]

    def _state(self, x: Numbers) -> State:
        return self._state_of(self._problem.left(x), self._problem.bytes_lost(x))

    def _state_of(self, counts: Numbers, bytes_lost: float) -> State:
        had = by_kind(self._problem.before)[0]
        losses = (had - by_kind(counts)[0]) / np.maximum(had, 1)
        return {
            "bytes_lost": float(round(bytes_lost)),
            "shares": {
                name: None if np.isnan(share) else round(float(share), 6)
                for name, share in zip(self._names, shares(counts), strict=True)
            },
            "losses": dict(zip(self._names, losses.round(6).tolist(), strict=True)),
        }
