"""Running under `torchrun` or `accelerate launch`: one process plans and audits, and all of them train."""

import os
from collections.abc import Callable
from typing import TypeVar

import torch.distributed as distributed

Result = TypeVar("Result")

# The others wait while the first process curates and tokenises the corpus.
WAIT_SECONDS = 7 * 24 * 3600


def is_main() -> bool:
    return distributed.get_rank() == 0 if distributed.is_initialized() else os.environ.get("RANK", "0") == "0"


def from_main(work: Callable[[], Result]) -> Result:
    """What `work` returns in the first process, in every process. If it fails, the others leave quietly."""
    if not distributed.is_initialized():
        return work()
    parcel: list[list[Result]] = [[]]
    try:
        if is_main():
            parcel[0].append(work())
    finally:
        distributed.broadcast_object_list(parcel)
    if not parcel[0]:
        raise SystemExit(0)
    return parcel[0][0]


def disband() -> None:
    """Let the other processes go, so that none waits through the audits."""
    if distributed.is_initialized():
        distributed.barrier()
        distributed.destroy_process_group()
