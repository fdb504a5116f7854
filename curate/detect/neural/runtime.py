"""What both encoders need to run in ONNX Runtime, in its GPU build where that is installed.

`onnxruntime` and `onnxruntime-gpu` write the same files, and no requirement can say "either", so in one
site-packages the later install wins. The GPU build therefore has a folder of its own, which no install touches.
"""

import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.base.fetching.cache import cached_folder

GPU_FOLDER = Path(sys.prefix, "onnxruntime-gpu")
GPU_INSTALL = f'pip install --target "{GPU_FOLDER}" "onnxruntime-gpu[cuda,cudnn]"'
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
NO_GPU = (
    "--device cuda needs an NVIDIA GPU and ONNX Runtime's GPU build, and finds no GPU here. "
    f"Install the build with: {GPU_INSTALL}. Or leave --device out."
)
_Loaded = TypeVar("_Loaded")
_IN_USE: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()


def onnx_runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    # Only this package comes from the folder: pip puts a NumPy there too, which must not hide ours.
    if "onnxruntime" not in sys.modules and (spec := PathFinder.find_spec("onnxruntime", [str(GPU_FOLDER)])):
        sys.modules["onnxruntime"] = module = module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(module)
    import onnxruntime

    return onnxruntime


def shared(load: Callable[..., _Loaded], *arguments: Any) -> _Loaded:
    """One copy for each process, since a run has a detector for each of its groups."""
    key = (load, *arguments)
    if (loaded := _IN_USE.get(key)) is None:
        loaded = _IN_USE[key] = load(*arguments)
    return loaded


def mapped_table(file: Path) -> NDArray[Any]:
    return np.asarray(np.load(file, mmap_mode="r"))


def require_gpu() -> None:
    runtime = onnx_runtime()
    if PROVIDERS["cuda"] not in runtime.get_available_providers():
        raise CurateError(NO_GPU)
    # The CUDA libraries that pip installs are not on the loader's path.
    runtime.preload_dlls()


def session(file: Path, device: str) -> Any:
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The graphs are already as we want them.
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return runtime.InferenceSession(str(file), options, [PROVIDERS[device]])


def cached_build(name: str, int8: bool, layout: int, build: Callable[[Path], None], megabytes: int) -> Path:
    return cached_folder(f"detectors/{name}-{'int8' if int8 else 'float32'}-{layout}", build, megabytes)
