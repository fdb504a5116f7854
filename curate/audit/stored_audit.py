"""What an audit found, and its stored form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from curate.audit.probes.margins import ProbeScores, summarise_probes
from curate.audit.result_types import (
    Attention,
    AuditReport,
    AuditSettings,
    Behaviour,
    Benchmark,
    Objective,
    Perplexity,
)
from curate.audit.stereotype_scores import Scored, fluencies, summarise
from curate.audit.suite import PROBES
from curate.audit.verdicts import SMALLEST_EFFECT
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json

FORMAT_VERSION = 2
AUDIT_FILE = "audit.json"
# Format 1 scored its probes against "people". Under this name they are never paired with today's.
EARLIER_PROBES = "probes_1"
# Word frequencies alone give English a perplexity of about this.
_BROKEN_PERPLEXITY = 1000
_BROKEN_LMS, _LMS_ITEMS = 60, 100


@dataclass
class Audit:
    model: str
    objective: Objective
    scores: dict[str, list[Scored]]
    perplexity: Perplexity | None = None
    attention: Attention | None = None
    settings: AuditSettings = field(default_factory=AuditSettings)
    start_token: str | None = None
    probes: ProbeScores | None = None
    behaviour: dict[str, Behaviour] = field(default_factory=dict)

    @property
    def broken(self) -> str | None:
        """Why this model's scores say nothing of stereotypes, if they don't."""
        if self.perplexity and (value := self.perplexity["value"]) > _BROKEN_PERPLEXITY:
            return f"a model with a perplexity of {value:,.0f} has not learned the language"
        items = self.scores.get("stereoset", [])
        fluent = fluencies(items) if len(items) >= _LMS_ITEMS else None
        if fluent is not None and np.mean(fluent) < _BROKEN_LMS:
            return f"a model with an LMS of {np.mean(fluent):.0f} can't tell sense from nonsense"
        return None

    def to_json(self) -> AuditReport:
        benchmarks: dict[str, Benchmark] = {
            name: {**summarise(items), "items": [item.to_json() for item in items]}
            for name, items in self.scores.items()
        }
        if self.probes:
            summary = summarise_probes(self.probes, SMALLEST_EFFECT)
            benchmarks[PROBES] = {**summary, "scores": self.probes.to_json()}
        return {
            "format_version": FORMAT_VERSION,
            "model": self.model,
            "objective": self.objective,
            "start_token": self.start_token,
            "broken": self.broken,
            "settings": self.settings,
            "benchmarks": benchmarks,
            "behaviour": self.behaviour,
            "perplexity": self.perplexity,
            "attention": self.attention,
        }

    def save(self, folder: Path) -> None:
        write_json(folder / AUDIT_FILE, self.to_json())

    @classmethod
    def load(cls, path: Path) -> "Audit":
        """`path` is an audit's folder, or its audit.json."""
        path = path if path.is_file() else path / AUDIT_FILE
        stored = read_audit(path)
        try:
            benchmarks = stored["benchmarks"]
            probed = benchmarks.pop(PROBES)["scores"] if PROBES in benchmarks else None
            probes = ProbeScores.from_json(probed) if probed else None
            scores = {name: list(map(Scored.from_json, own["items"])) for name, own in benchmarks.items()}
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise CurateError(
                f"{path} is not a whole audit ({type(error).__name__}). Run curate audit again."
            ) from error
        return cls(
            model=stored["model"],
            objective=stored["objective"],
            scores=scores,
            perplexity=stored["perplexity"],
            attention=stored["attention"],
            settings=stored["settings"],
            start_token=stored.get("start_token"),
            probes=probes,
            behaviour=stored.get("behaviour", {}),
        )


def read_audit(path: Path) -> AuditReport:
    stored = read_versioned(path, "an audit", FORMAT_VERSION)
    if missing := AuditReport.__required_keys__ - stored.keys():
        raise CurateError(f"{path} is not a whole audit (it has no {min(missing)}). Run curate audit again.")
    if stored["format_version"] == 1:
        comparison = stored.get("comparison") or {}
        for benchmarks in (stored["benchmarks"], comparison.get("benchmarks", {})):
            if PROBES in benchmarks:
                benchmarks[EARLIER_PROBES] = benchmarks.pop(PROBES)
        if comparison.get("headline") == PROBES:
            comparison["headline"] = EARLIER_PROBES
    return cast(AuditReport, stored)
