"""Curate language-model training data for one social group, and see what moved for all of them.

The names in `__all__` are the whole Python interface. Everything else may change.
"""

from typing import TYPE_CHECKING

from curate.base.errors import CurateError

if TYPE_CHECKING:
    from curate.run.api import Curator, Result, Tally

__all__ = ["CurateError", "Curator", "Result", "Tally"]


def __getattr__(name: str) -> object:
    # On first use, so that the command line starts without Arrow and NumPy.
    if name in __all__:
        from curate.run import api

        return getattr(api, name)
    raise AttributeError(f"module 'curate' has no attribute {name!r}")
