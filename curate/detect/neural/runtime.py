"""ONNX Runtime, in its GPU build where that is installed.

`onnxruntime` and `onnxruntime-gpu` write the same files, and no requirement can say "either", so in one
site-packages the later install wins. The GPU build therefore has a folder of its own, which no install touches.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

GPU_FOLDER = Path(sys.prefix, "onnxruntime-gpu")
GPU_INSTALL = f'pip install --target "{GPU_FOLDER}" "onnxruntime-gpu[cuda,cudnn]"'


def onnx_runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    # Only this package comes from the folder: pip puts a NumPy there too, which must not hide ours.
    if "onnxruntime" not in sys.modules and (spec := PathFinder.find_spec("onnxruntime", [str(GPU_FOLDER)])):
        sys.modules["onnxruntime"] = module = module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(module)
    import onnxruntime

    return onnxruntime
