"""How long training and auditing will take, from a few steps of the real model on this machine."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import quiet
from curate.audit.perplexity import perplexity
from curate.audit.scoring import workloads
from curate.study.arms.arm_audits import Auditor
from curate.study.train.arm_training import Training, devices

# A trial grows until it takes this many seconds, so that fixed costs don't inflate it.
_LONG_ENOUGH = 1.0
_TRIAL_TOKENS = 128


@dataclass(frozen=True)
class Pace:
    """Of one model."""

    steps: int
    step_seconds: float
    audit_seconds: float

    @property
    def training_seconds(self) -> float:
        return self.steps * self.step_seconds


def measure_pace(training: Training, auditor: Auditor) -> Pace | None:
    """None for a model that fits only when it is spread over several devices."""
    arguments = training.arguments()
    try:
        with quiet():
            network = training.start.network(training.seed).to(arguments.device)
            step_seconds = _step_seconds(network, training, arguments)
            audit_seconds = _audit_seconds(LanguageModel(network, training.start.tokenizer), auditor)
    except torch.OutOfMemoryError:
        return None
    batches = math.ceil(training.dose["blocks"] / arguments.per_device_train_batch_size / devices(arguments))
    steps = math.ceil(math.ceil(batches / arguments.gradient_accumulation_steps) * arguments.num_train_epochs)
    return Pace(arguments.max_steps if arguments.max_steps > 0 else steps, step_seconds, audit_seconds)


def _step_seconds(network: Any, training: Training, arguments: Any) -> float:
    framing, device = training.start.framing, arguments.device
    example = framing.example(np.arange(framing.room) % framing.vocabulary, (0,))
    half = torch.bfloat16 if arguments.bf16 else torch.float16 if arguments.fp16 else None

    def pass_over(rows: int) -> None:
        batch = transformers.default_data_collator([example] * rows)
        with torch.autocast(device.type, half, enabled=half is not None):
            loss = network(**{name: values.to(device) for name, values in batch.items()}).loss
        loss.backward()

    network.train()
    seconds = _scaled(pass_over, min(arguments.per_device_train_batch_size, training.dose["blocks"]))
    optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], lr=0, fused=True)
    optimizer.step()
    return seconds * arguments.gradient_accumulation_steps + _timed(optimizer.step)


def _audit_seconds(model: LanguageModel, auditor: Auditor) -> float:
    seconds = sum(_scaled(work, amount) for work, amount in workloads(model, auditor.suite))
    if auditor.held_out:
        once = _timed(partial(perplexity, model, [auditor.held_out[0][:2000]], _TRIAL_TOKENS))
        seconds += once * auditor.plan.perplexity_tokens / _TRIAL_TOKENS
    return seconds


def _scaled(work: Callable[[int], None], amount: int) -> float:
    """The seconds that `work(amount)` would take, from a smaller trial where that is long."""
    work(1)
    trial = min(2, amount)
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
