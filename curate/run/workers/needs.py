"""What one worker takes, and so how many a machine can hold."""

from dataclasses import dataclass

from curate.base.machine import usable_cores, usable_memory, visible_gpus
from curate.methods.method import Heavy, is_method, method_class
from curate.run.job import Job

_PLAIN_WORKER = 500 << 20


@dataclass(frozen=True)
class Needs:
    memory: int = _PLAIN_WORKER
    gpu: bool = False

    @classmethod
    def of(cls, job: Job) -> "Needs":
        # Each step loads a model of its own, unless it only repeats a run's edits.
        repeated = (
            [own["settings"] for own in job.follows.manifest.steps] if job.follows and job.replays else []
        )
        models = [
            method.needs(step.settings)
            for step in job.steps
            if step.settings not in repeated
            and is_method(step.method)
            and isinstance(method := method_class(step.method), Heavy)
        ]
        return cls(
            _PLAIN_WORKER + sum(memory for memory, _ in models),
            not job.replays and any(gpu for _, gpu in models),
        )

    def workers_here(self) -> int:
        """One for each core, or for each GPU, as far as memory goes. The main process needs its share too."""
        count = min(usable_cores(), (usable_memory() - _PLAIN_WORKER) // self.memory)
        return max(1, min(count, len(visible_gpus())) if self.gpu else count)
