"""In words: whether a step reached its goal, what stopped it, and what weights do to the counts."""

from collections.abc import Iterator, Sequence

from curate.base.plans.goal import NEAR, WEIGHT, Goal, Loosened, Standing, State
from curate.report.model import Report, StepSection
from curate.report.pages.formatting import count, counted, listed, percent, points, signed
from curate.report.wording import MOST_NAMED, capitalised, label_of

# Beyond a limit by less than this is rounding.
_SLACK = NEAR / 10
_STANDINGS: dict[Standing, str] = {
    "reached": "The stereotype share reached the target of {target} for {groups}.",
    "coarse": "The stereotype share is as near to {target} as whole sentences allow for {groups}.",
    "short": "The stereotype share stays short of the target of {target} for {groups}.",
    "under": "For {groups}, the share was already at or under {target}, so there was nothing to even out.",
    "one-sided": "For {groups}, no sentence has an anti-stereotypical attribute, so the share can't be lowered.",
    "no data": "There is no stereotype share to balance for {groups}.",
}
_OFF_PLAN = (
    "The edits differ from those planned, so the share may miss {target} for {groups}. "
    "A new run of `curate balance` with --keep would make up for sentences that you spared."
)


def result_of(step: StepSection) -> State:
    return step.get("recounted") or step["goal"]["planned"]


def goal_findings(report: Report, step: StepSection) -> list[str]:
    if "goal" not in step:
        return []
    return list(_Account(report, step["goal"], result_of(step)).paragraphs())


class _Account:
    def __init__(self, report: Report, goal: Goal, result: State) -> None:
        self._report, self._goal, self._result = report, goal, result
        self._target = f"{100 * goal['target']:g}%"
        self._tolerance = f"{100 * goal['tolerance']:g} point{'s' * (goal['tolerance'] != 0.01)}"
        self._max_loss = f"{100 * goal['max_loss']:g}%"

    def paragraphs(self) -> Iterator[str]:
        return filter(None, map(" ".join, (self._targets(), self._loosening(), self._limits())))

    def _targets(self) -> Iterator[str]:
        goal, forced = self._goal, self._goal["forced"]
        by_sentence: dict[str, list[str]] = {own: [] for own in _STANDINGS.values()}
        for name, standing in goal["standings"].items():
            sentence = _STANDINGS[standing]
            if self._is_off_plan(name):
                sentence = _OFF_PLAN
            elif standing == "under" and forced and (goal["before"]["shares"][name] or 0) > goal["target"]:
                sentence = "DG's drops alone took the stereotype share to {target} or under for {groups}."
            by_sentence.setdefault(sentence, []).append(name)
        for sentence, names in by_sentence.items():
            if names:
                yield sentence.format(target=self._target, groups=listed(list(map(self._change, names))))

    def _is_off_plan(self, name: str) -> bool:
        return abs((self._result["shares"][name] or 0) - (self._goal["planned"]["shares"][name] or 0)) > NEAR

    def _change(self, name: str) -> str:
        shares = [state["shares"][name] for state in (self._goal["before"], self._result)]
        shown = " to ".join(dict.fromkeys(percent(share) for share in shares if share is not None))
        return self._label(name) + f" ({shown})" * bool(shown)

    def _loosening(self) -> Iterator[str]:
        goal = self._goal
        short = [name for name, standing in goal["standings"].items() if standing == "short"]
        if not short or any(map(self._is_off_plan, short)):
            return
        alone = [
            option(name) for own in goal["loosened"] if len(own["settings"]) == 1 for name in own["settings"]
        ]
        if alone:
            yield f"The limit{'s that bind are' if alone[1:] else ' that binds is'} {listed(alone)}."
        for loosened in goal["loosened"]:
            yield f"With {options(loosened)}, {self._gain(loosened, short)}."
        lowest = (goal["unlimited"] or [goal["planned"]])[-1]["shares"]
        if stuck := [name for name in short if (lowest[name] or 0) > goal["target"] + 0.01]:
            why = "too few of the sentences with a stereotypical attribute are confirmed associations"
            if not goal["forced"]:
                why = "the documents with an anti-stereotypical attribute have stereotypical ones too"
            whom = f" for {self._labels(stuck)}" * (len(goal["standings"]) > 1)
            yield f"No looser limit would reach the target{whom}: {why}."

    def _gain(self, loosened: Loosened, short: Sequence[str]) -> str:
        state, planned = loosened["state"], self._goal["planned"]["shares"]
        gains = [name for name in short if (state["shares"][name] or 0) < (planned[name] or 0) - NEAR / 2]
        shares = [
            percent(state["shares"][name]) + f" for {self._label(name)}" * (len(self._goal["standings"]) > 1)
            for name in gains or short
        ]
        costs = []
        if "tolerance" in loosened["settings"] and (moved := self._shifts(state)):
            name = max(moved, key=lambda own: abs(moved[own]))
            costs.append(f"{self._label(name)} would move by {signed(100 * moved[name])} points")
        if "max_loss" in loosened["settings"]:
            name = max(state["losses"], key=state["losses"].__getitem__)
            costs.append(
                f"{self._label(name)} would lose {percent(state['losses'][name])} of their sentences"
            )
        if most := loosened["settings"].get("max_weight"):
            costs.append(f"a document could count up to {most:g} times")
        if "threshold" in loosened["settings"]:
            costs.append("more of the drops would be mistakes")
        about = "about " * ("threshold" in loosened["settings"])
        return f"it would reach {about}{listed(shares)}" + f", but {listed(costs)}" * bool(costs)

    def _limits(self) -> Iterator[str]:
        goal, forced = self._goal, self._goal["forced"] or self._goal["before"]
        for limit, name, measure, shown, held in (
            (goal["tolerance"], "tolerance", self._shifts, _as_points, self._within_tolerance),
            (goal["max_loss"], "max_loss", _losses, percent, self._within_loss),
        ):
            now, by_dg = measure(self._result), measure(forced)
            over = [own for own in now if abs(now[own]) > limit + _SLACK]
            from_dg = [own for own in over if abs(now[own]) <= abs(by_dg.get(own, 0)) + _SLACK]
            others = [own for own in over if own not in from_dg]
            for lead, names in (("DG's drops alone break", from_dg), ("The result breaks", others)):
                if names:
                    parts = [f"{self._label(own)} ({shown(now[own])})" for own in names]
                    yield f"{lead} {option(name)} for {listed(parts)}."
            if now and not over:
                worst = max(now, key=lambda own: abs(now[own]))
                most = f"{shown(now[worst])} for {self._label(worst)}" if abs(now[worst]) > 1e-6 else ""
                yield held(most)
        before, after = goal["before"]["shares"], self._result["shares"]
        if gone := [name for name in before if before[name] is not None and after[name] is None]:
            yield f"No sentence is left in s or t for {self._labels(gone)}."

    def _within_tolerance(self, most: str) -> str:
        if not most:
            return "No other group's share moved."
        return f"Every other group's share stayed within {self._tolerance}; the most was {most}."

    def _within_loss(self, most: str) -> str:
        if not most:
            return "No group lost a sentence."
        how = "" if self._goal["forced"] else "Counted by weight, "
        return capitalised(f"{how}no group lost over {self._max_loss} of its sentences; the most was {most}.")

    def _shifts(self, state: State) -> dict[str, float]:
        """Of the groups that are not targets."""
        return {
            name: after - before
            for name, before in self._goal["before"]["shares"].items()
            if name not in self._goal["standings"]
            and before is not None
            and (after := state["shares"][name]) is not None
        }

    def _label(self, name: str) -> str:
        return label_of(self._report, name)

    def _labels(self, names: Sequence[str]) -> str:
        return listed(list(map(self._label, names)))


def _losses(state: State) -> dict[str, float]:
    return {name: max(loss, 0) for name, loss in state["losses"].items()}


def _as_points(shift: float) -> str:
    return f"{points(100 * shift)} points"


def option(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def options(loosened: Loosened) -> str:
    return " ".join(f"{option(name)} {value:g}" for name, value in loosened["settings"].items())


def weighted_shifts(report: Report) -> dict[str, float]:
    """In points, from the share of the first corpus without weights. The largest come first."""
    shifts = {
        name: 100 * (own["share"] - plain)
        for name, own in report["weighted"]["groups"].items()
        if own["share"] is not None and (plain := report["groups"][name]["before"]["share"]) is not None
    }
    return dict(sorted(shifts.items(), key=lambda item: -abs(item[1])))


def weighted_findings(report: Report) -> Iterator[str]:
    if not (weighted := report.get("weighted")):
        return
    documents, effective = weighted["documents"], weighted["effective_documents"]
    yield (
        f"By the column {WEIGHT}, {count(weighted['lighter'])} of the {counted(documents, 'document')} count "
        f"for less than 1 and {count(weighted['heavier'])} for more. "
        f"The effective size is {count(effective)} documents ({percent(effective / documents)})."
    )
    if not any("goal" in step for step in report["steps"][-1:]):
        moved = [name for name, shift in weighted_shifts(report).items() if abs(shift) >= 100 * NEAR]
        parts = [
            f"{percent(weighted['groups'][name]['share'])} for {label_of(report, name)} "
            f"(from {percent(report['groups'][name]['before']['share'])})"
            for name in moved[:MOST_NAMED]
        ]
        rest = " No other share moves as much." * (len(moved) > MOST_NAMED)
        yield (
            f"With those weights the stereotype share is {listed(parts)}.{rest}"
            if parts
            else "The weights move no group's stereotype share."
        )
