"""Workers on a Ray cluster. Every node sees the input and the output at the same paths."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from curate.base.errors import CurateError, require_extra
from curate.run.workers import ONE_THREAD, Advance, Make, in_order

# Ray repeats a task whose node or process died, and a shard written twice gives the same files.
_RETRIES = 5
_built: dict[str, Any] = {}


@contextmanager
def ray_workers(make: Make, advance: Advance) -> Iterator["_RayWorkers"]:
    """Joins the cluster that `RAY_ADDRESS` names or that runs on this machine, or else starts one."""
    require_extra("ray", "ray", "--executor ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        ray.init(runtime_env={"env_vars": ONE_THREAD}, log_to_driver=False, logging_level="error")
    except ConnectionError as error:
        raise CurateError("The Ray cluster can't be reached. Start it, or correct RAY_ADDRESS.") from error
    try:
        yield _RayWorkers(make, advance)
    finally:
        ray.shutdown()


class _RayWorkers:
    def __init__(self, make: Make, advance: Advance) -> None:
        import ray

        self.count = max(1, int(ray.cluster_resources().get("CPU", 1)))
        self._advance, self._key, self._make = advance, uuid.uuid4().hex, ray.put(make)
        self._task = ray.remote(num_cpus=1, max_retries=_RETRIES, scheduling_strategy="SPREAD")(_call)

    def map(self, method: str, items: Iterable[Any], ahead: int) -> Iterator[Any]:
        return in_order(
            lambda item: self._task.remote(self._key, self._make, method, item), self._result, items, ahead
        )

    def _result(self, reference: Any) -> Any:
        import ray

        try:
            result, done = ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise CurateError(
                f"Ray gave up on a shard ({type(error).__name__}). Finished work is kept: "
                "check the cluster, then run the same command again to resume."
            ) from error
        self._advance(done)
        return result


def _call(key: str, make: Make, method: str, item: Any) -> tuple[Any, float]:
    """The result, and the bytes that it stands for. A process builds its worker once for each pass."""
    if key not in _built:
        amounts: list[float] = []
        _built.clear()
        _built[key] = make(amounts.append), amounts
    worker, amounts = _built[key]
    amounts.clear()
    return getattr(worker, method)(item), sum(amounts)
