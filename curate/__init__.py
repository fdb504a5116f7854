"""Curate language-model training data for one social group, and see what moved for all of them.

docs/reference/python.md lists the Python interface, nearly all of which is here. Everything else may change.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from curate.api.curator import Curator, Result
    from curate.api.datasets_helper import curate_dataset
    from curate.api.datatrove_step import DatatroveStep as DatatroveStep
    from curate.api.detectors import evaluate_detector, train_detector
    from curate.api.models import audit_model, forecast_run, run_study, train_and_audit
    from curate.api.repairs import explain_steer, prune_heads, run_atlas, train_steer, transfer_steer
    from curate.api.reports import compare_corpora, compare_runs, profile, run_grid
    from curate.api.runs import Run, convert, merge_run, open_run, run_job, run_recipe, run_shard
    from curate.base.errors import CurateError
    from curate.base.traits import Traits
    from curate.census.tally import Tally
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
    "Option", "Outcome", "Result", "Run", "Score", "Tally", "Traits", "audit_model", "compare_corpora",
    "compare_runs", "convert", "curate_dataset", "evaluate_detector", "explain_steer", "forecast_run",
    "merge_run", "open_run", "profile", "prune_heads", "run_atlas", "run_grid", "run_job", "run_recipe",
    "run_shard", "run_study", "sentences", "train_and_audit", "train_detector", "train_steer",
    "transfer_steer",
]  # fmt: skip

_HOMES = {
    "api.curator": ("Curator", "Result"),
    "api.datasets_helper": ("curate_dataset",),
    # Not in `__all__`, so that `import *` works without datatrove.
    "api.datatrove_step": ("DatatroveStep",),
    "api.repairs": ("explain_steer", "prune_heads", "run_atlas", "train_steer", "transfer_steer"),
    "api.detectors": ("evaluate_detector", "train_detector"),
    "api.models": ("audit_model", "forecast_run", "run_study", "train_and_audit"),
    "api.reports": ("compare_corpora", "compare_runs", "profile", "run_grid"),
    "api.runs": ("Run", "convert", "merge_run", "open_run", "run_job", "run_recipe", "run_shard"),
    "census.tally": ("Tally",),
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
