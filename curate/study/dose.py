"""The dose: how much of what an arm trained on differed from the control."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from curate.report.numbers import count, percent

# Rules of thumb. Under either, finding no change says little about the treatment.
_LOW_SHARE = 0.01
_LOW_TOKENS = 1000


def mean_dose(doses: Sequence[Mapping[str, int]]) -> dict[str, Any]:
    """For one epoch, averaged over the seeds."""
    dose = {name: fmean(own[name] for own in doses) for name in doses[0]}
    share = dose["differing_tokens"] / max(1, dose["control_tokens"])
    return dose | {"share": share, "low": share < _LOW_SHARE or dose["differing_tokens"] < _LOW_TOKENS}


def low_dose_warning(arm: str, dose: Mapping[str, Any], focus: bool) -> str:
    cure = "Train on more text, with --max-tokens or --fraction."
    if not focus and dose["share"] < _LOW_SHARE:
        cure = "--focus trains on the changed passages alone."
    return (
        f"{arm} differs from the control in {count(dose['differing_tokens'])} tokens "
        f"({percent(dose['share'])}), which is probably too few to move the model. {cure}"
    )
