"""What one worker takes, and so how many a machine can hold."""

from dataclasses import dataclass

from curate.base.machine import usable_cores, usable_memory, visible_gpus
from curate.run.job import Job

_MB = 1 << 20
_PLAIN_WORKER = 500 * _MB
# What each detector adds to that. A folder or a Hub model may be as large as `accurate`.
_DETECTORS = {"lexical": 0, "fast": 0, "default": 400 * _MB}
_LARGE_DETECTOR = 800 * _MB


@dataclass(frozen=True)
class Needs:
    memory: int = _PLAIN_WORKER
    gpu: bool = False

    @classmethod
    def of(cls, job: Job) -> "Needs":
        scoring = [step.settings for step in job.steps if step.method == "dg"]
        detectors = {str(settings.get("detector", "default")) for settings in scoring}
        return cls(
            _PLAIN_WORKER + sum(_DETECTORS.get(name, _LARGE_DETECTOR) for name in detectors),
            not job.replays and any(settings.get("device") == "cuda" for settings in scoring),
        )

    def workers_here(self) -> int:
        """One for each core, or for each GPU, as far as memory goes. The main process needs its share too."""
        count = min(usable_cores(), (usable_memory() - _PLAIN_WORKER) // self.memory)
        return max(1, min(count, len(visible_gpus())) if self.gpu else count)
