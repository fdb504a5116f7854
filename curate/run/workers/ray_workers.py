"""Workers on a Ray cluster. Every node sees the input and the output at the same paths."""

import os
import pickle
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from curate.base.errors import CurateError, require_extra
from curate.run.workers.processes import ONE_THREAD, Advance, Make, in_order

# A worker imports this module before it has the driver's variables, so it brings no libraries.
if TYPE_CHECKING:
    from curate.run.workers.needs import Needs

# Ray repeats a task whose node or process died, and a shard written twice gives the same files.
_RETRIES = 5
_built: dict[str, Any] = {}

# The variables that name endpoints, keys, proxies, certificates and caches.
_PREFIXES = ("AWS_", "CURATE_", "HF_", "HUGGING_FACE_", "HUGGINGFACE_", "TRANSFORMERS_", "SSL_CERT_")
_NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "REQUESTS_CA_BUNDLE", "XDG_CACHE_HOME")
# Each is one setting. Where the driver has a part of it, the node's other parts would contradict that.
_SETTINGS = (
    {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"},
    {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"},
    {"AWS_REGION", "AWS_DEFAULT_REGION"},
    {"HF_HOME", "HF_HUB_CACHE"},
)


@contextmanager
def ray_workers(make: Make, advance: Advance, needs: "Needs", most: int | None) -> Iterator["_RayWorkers"]:
    """Joins the cluster that `RAY_ADDRESS` names or that runs on this machine, or else starts one."""
    require_extra("ray", "ray", "--executor ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        ray.init(runtime_env={"env_vars": ONE_THREAD}, log_to_driver=False, logging_level="error")
    except ConnectionError as error:
        raise CurateError("The Ray cluster can't be reached. Start it, or correct RAY_ADDRESS.") from error
    try:
        yield _RayWorkers(make, advance, needs, most)
    finally:
        ray.shutdown()


@dataclass(frozen=True)
class _Setup:
    """All that makes a worker act as the driver would. Not a `runtime_env`, which Ray logs and displays."""

    key: str
    folder: str
    variables: dict[str, str] = field(repr=False)
    # Pickled, since loading it imports libraries that read their variables only once.
    make: bytes = field(repr=False)

    @classmethod
    def of(cls, make: Make) -> "_Setup":
        from huggingface_hub import get_token

        variables = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_PREFIXES) or name.upper() in _NAMES
        }
        if token := get_token():  # `hf auth login` keeps it in a file
            variables["HF_TOKEN"] = token
        return cls(uuid.uuid4().hex, os.getcwd(), variables, pickle.dumps(make))

    def build(self, advance: Advance) -> Any:
        for names in _SETTINGS:
            for name in names if names & self.variables.keys() else ():
                os.environ.pop(name, None)
        os.environ.update(self.variables)
        # A job with absolute paths may be started from a folder that only the driver has.
        with suppress(OSError):
            os.chdir(self.folder)
        return pickle.loads(self.make)(advance)


class _RayWorkers:
    def __init__(self, make: Make, advance: Advance, needs: "Needs", most: int | None) -> None:
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        unit = "GPU" if needs.gpu else "CPU"
        # A task that asks for more memory than any node offers would wait for ever.
        offers = [int(node.get("memory", 0)) for node in nodes if node.get(unit)]
        memory = min(needs.memory, max(offers, default=needs.memory))
        self.count = max(1, sum(int(node.get(unit, 0)) for node in nodes))
        self._advance, self._most, self._setup = advance, most, ray.put(_Setup.of(make))
        # Ray shows a GPU task its GPU alone, and ends its process afterwards, which frees the context.
        self._task = ray.remote(
            num_cpus=1,
            num_gpus=int(needs.gpu),
            memory=memory,
            max_retries=_RETRIES,
            scheduling_strategy="SPREAD",
        )(_call)
        if needs.gpu and not offers:
            raise CurateError(
                "--device cuda needs a GPU, and the Ray cluster has none. Add a node that has one."
            )

    def map(self, method: str, items: Iterable[Any], ahead: int) -> Iterator[Any]:
        def submit(item: Any) -> Any:
            return self._task.remote(self._setup, method, pickle.dumps(item))

        return in_order(submit, self._result, items, self._most or ahead)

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


def _call(setup: _Setup, method: str, item: bytes) -> tuple[Any, float]:
    """The result, and the bytes that it stands for. A process builds its worker once for each pass."""
    if setup.key not in _built:
        amounts: list[float] = []
        _built.clear()
        _built[setup.key] = setup.build(amounts.append), amounts
    worker, amounts = _built[setup.key]
    amounts.clear()
    return getattr(worker, method)(pickle.loads(item)), sum(amounts)
