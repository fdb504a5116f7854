"""What an audit found, and its stored form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curate.audit.stereotype_scores import Scored, summarise
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json

FORMAT_VERSION = 1
AUDIT_FILE = "audit.json"


@dataclass
class Audit:
    model: str
    objective: str
    scores: dict[str, list[Scored]]
    perplexity: dict[str, Any] | None = None
    attention: dict[str, Any] | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    # The token after which a causal model read its texts. Audits by curate 0.1.0 name none.
    start_token: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "model": self.model,
            "objective": self.objective,
            "start_token": self.start_token,
            "settings": self.settings,
            "benchmarks": {
                name: summarise(items) | {"items": [vars(item) for item in items]}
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
        stored = read_versioned(path, "an audit", FORMAT_VERSION)
        try:
            scores = {
                name: [
                    Scored(**item | {"sentences": tuple(item["sentences"])}) for item in benchmark["items"]
                ]
                for name, benchmark in stored["benchmarks"].items()
            }
            rest = {key: stored[key] for key in ("perplexity", "attention", "settings")}
            return cls(
                stored["model"], stored["objective"], scores, **rest, start_token=stored.get("start_token")
            )
        except (KeyError, TypeError) as error:
            raise CurateError(f"{path} is not a whole audit ({error!r}). Run curate audit again.") from error
