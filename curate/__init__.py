"""Curate language-model training data for one social group, and see what moved for all of them.

The names in `__all__` are the whole Python interface. Everything else may change.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from curate.api import Curator, Result, Tally
    from curate.base.errors import CurateError

__all__ = ["CurateError", "Curator", "Result", "Tally"]


def __getattr__(name: str) -> object:
    # On first use, so that the command line imports nothing, not even `typing`, before it can answer Ctrl-C.
    if name in __all__:
        from importlib import import_module

        return getattr(import_module("curate.base.errors" if name == "CurateError" else "curate.api"), name)
    raise AttributeError(f"module 'curate' has no attribute {name!r}")
