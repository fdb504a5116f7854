"""Curate language-model training data for one social group, and see what moved for all of them.

The names in `__all__` are the whole Python interface. Everything else may change.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from curate.api import Curator, Result, Tally
    from curate.base.errors import CurateError
    from curate.base.traits import Traits
    from curate.corpus.formats.common.lines import LineFormat
    from curate.corpus.formats.format import Format
    from curate.detect.detector import Detector, Score
    from curate.methods.method import Method, Option, sentences
    from curate.text.batch import Batch
    from curate.text.change import Outcome
    from curate.text.edit import Edit
    from curate.text.mentions.finder import MentionFinder

__all__ = [
    "Batch", "CurateError", "Curator", "Detector", "Edit", "Format", "LineFormat", "MentionFinder", "Method",
    "Option", "Outcome", "Result", "Score", "Tally", "Traits", "sentences",
]  # fmt: skip

_HOMES = {
    "api": ("Curator", "Result", "Tally"),
    "base.errors": ("CurateError",),
    # For plug-ins.
    "base.traits": ("Traits",),
    "corpus.formats.common.lines": ("LineFormat",),
    "corpus.formats.format": ("Format",),
    "detect.detector": ("Detector", "Score"),
    "methods.method": ("Method", "Option", "sentences"),
    "text.batch": ("Batch",),
    "text.change": ("Outcome",),
    "text.edit": ("Edit",),
    "text.mentions.finder": ("MentionFinder",),
}


def __getattr__(name: str) -> object:
    # On first use, so that the command line imports nothing, not even `typing`, before it can answer Ctrl-C.
    from importlib import import_module

    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"curate.{module}"), name)
    raise AttributeError(f"module 'curate' has no attribute {name!r}")
