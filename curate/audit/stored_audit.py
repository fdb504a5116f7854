"""What an audit found, and its stored form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from curate.audit.result_types import Attention, AuditReport, AuditSettings, Objective, Perplexity
from curate.audit.stereotype_scores import Scored, summarise
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json

FORMAT_VERSION = 1
AUDIT_FILE = "audit.json"


@dataclass
class Audit:
    model: str
    objective: Objective
    scores: dict[str, list[Scored]]
    perplexity: Perplexity | None = None
    attention: Attention | None = None
    settings: AuditSettings = field(default_factory=AuditSettings)
    start_token: str | None = None

    def to_json(self) -> AuditReport:
        return {
            "format_version": FORMAT_VERSION,
            "model": self.model,
            "objective": self.objective,
            "start_token": self.start_token,
            "settings": self.settings,
            "benchmarks": {
                name: {**summarise(items), "items": [item.to_json() for item in items]}
                for name, items in self.scores.items()
            },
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
            scores = {
                name: list(map(Scored.from_json, benchmark["items"]))
                for name, benchmark in stored["benchmarks"].items()
            }
        except (KeyError, TypeError, AttributeError) as error:
            raise CurateError(f"{path} is not a whole audit ({error!r}). Run curate audit again.") from error
        return cls(
            model=stored["model"],
            objective=stored["objective"],
            scores=scores,
            perplexity=stored["perplexity"],
            attention=stored["attention"],
            settings=stored["settings"],
            start_token=stored.get("start_token"),
        )


def read_audit(path: Path) -> AuditReport:
    stored = read_versioned(path, "an audit", FORMAT_VERSION)
    if missing := AuditReport.__required_keys__ - stored.keys():
        raise CurateError(f"{path} is not a whole audit (it has no {min(missing)}). Run curate audit again.")
    return cast(AuditReport, stored)
