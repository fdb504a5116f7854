"""The scan's inner loops in C, where the package was installed with a compiler. NumPy does the rest."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

_MODULE = "curate.text._loops"

loops: Any = import_module(_MODULE) if find_spec(_MODULE) else None
