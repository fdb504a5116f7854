"""How long training and auditing will take, from a few steps of the real model on this machine."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import quiet
from curate.audit.perplexity import perplexity
from curate.audit.scoring import workloads
from curate.audit.suite import PROBES, Suite
from curate.study.arms.arm_audits import Auditor
from curate.study.data.training_examples import Framing
from curate.study.design import AuditPlan
from curate.study.train.arguments import training_arguments
from curate.study.train.arm_training import devices
from curate.study.train.starting_model import StartingModel

# A trial grows until it takes this many seconds, so that fixed costs don't inflate it.
_LONG_ENOUGH = 0.2
_TRIAL_TOKENS = 128


@dataclass(frozen=True)
class Pace:
    """Of one model."""

    arguments: Any
    step_seconds: float
    # To load the model, to score each benchmark, and to read a token.
    load_seconds: float
    benchmark_seconds: dict[str, float]
    token_seconds: float

    def training_seconds(self, blocks: float) -> float:
        own = self.arguments
        batches = math.ceil(blocks / own.per_device_train_batch_size / devices(own))
        steps = math.ceil(math.ceil(batches / own.gradient_accumulation_steps) * own.num_train_epochs)
        return self.load_seconds + self.step_seconds * (own.max_steps if own.max_steps > 0 else steps)

    def audit_seconds(self, plan: AuditPlan) -> float:
        scoring = sum(self.benchmark_seconds.get(name, 0) for name in plan.benchmarks)
        return self.load_seconds + scoring + self.token_seconds * plan.perplexity_tokens


def measure_pace(start: StartingModel, auditor: Auditor) -> Pace | None:
    """None for a model that fits only when it is spread over several devices."""
    arguments = training_arguments(start.setup, Path(), 0)
    suites = {name: Suite({name: items}) for name, items in auditor.suite.items.items()}
    suites[PROBES] = Suite({}, auditor.suite.probes)
    try:
        with quiet():
            began = time.perf_counter()
            network = start.network(0).to(arguments.device)
            load_seconds = time.perf_counter() - began
            step_seconds = _step_seconds(network, start.framing, arguments)
            model = LanguageModel(network, start.tokenizer)
            reading = _timed(partial(perplexity, model, ["Rain fell on the harbour. " * 99], _TRIAL_TOKENS))
            scoring = {
                name: sum(_scaled(work, amount) for work, amount in workloads(model, suite))
                for name, suite in suites.items()
            }
    except torch.OutOfMemoryError:
        return None
    return Pace(arguments, step_seconds, load_seconds, scoring, reading / _TRIAL_TOKENS)


def _step_seconds(network: Any, framing: Framing, arguments: Any) -> float:
    device = arguments.device
    example = framing.example(np.arange(framing.room) % framing.vocabulary, (0,))
    half = torch.bfloat16 if arguments.bf16 else torch.float16 if arguments.fp16 else None

    def pass_over(rows: int) -> None:
        batch = transformers.default_data_collator([example] * rows)
        with torch.autocast(device.type, half, enabled=half is not None):
            loss = network(**{name: values.to(device) for name, values in batch.items()}).loss
        loss.backward()

    network.train()
    seconds = _scaled(pass_over, arguments.per_device_train_batch_size)
    optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], lr=0, fused=True)
    optimizer.step()
    return seconds * arguments.gradient_accumulation_steps + _timed(optimizer.step)


def _scaled(work: Callable[[int], None], amount: int) -> float:
    """The seconds that `work(amount)` would take, from a smaller trial where that is long."""
    trial = 1
    while (seconds := _timed(partial(work, trial))) < _LONG_ENOUGH and trial < amount:
        trial = min(4 * trial, amount)
    return seconds * amount / trial


def _timed(work: Callable[[], object]) -> float:
    """A long trial is run again: one stall in a small trial would be scaled up a thousandfold."""
    seconds = _timed_once(work)
    return seconds if seconds < _LONG_ENOUGH else min(seconds, _timed_once(work))


def _timed_once(work: Callable[[], object]) -> float:
    _finish_queued()
    began = time.perf_counter()
    work()
    _finish_queued()
    return time.perf_counter() - began


def _finish_queued() -> None:
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
