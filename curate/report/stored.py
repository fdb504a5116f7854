"""Opening a report.json, whichever release wrote it."""

from pathlib import Path
from typing import Any, cast

from curate.base.errors import CurateError
from curate.base.files import read_versioned
from curate.base.traits import targets_of
from curate.report.build import stored_traits
from curate.report.model import FORMAT_VERSION, Report
from curate.report.shifts import digits_for
from curate.store.folder import RunFolder
from curate.store.names import REPORT


def stored_report(run: RunFolder) -> Report:
    return load_report(run.path / REPORT)


def load_report(path: Path) -> Report:
    """The report with every field of today's model."""
    # Imported here, so that workers don't pay for it.
    from pydantic import TypeAdapter, ValidationError

    content = read_versioned(path, "a run's report", FORMAT_VERSION)
    cure = "Restore it, or make it again."
    try:
        _fill_in(content)
        TypeAdapter(Report).validate_python(content, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        raise CurateError(
            f"{path} is damaged ({'.'.join(map(str, fault['loc']))}: {fault['msg']}). {cure}"
        ) from error
    except (LookupError, TypeError, AttributeError) as error:
        raise CurateError(f"{path} is damaged (its steps or groups are incomplete). {cure}") from error
    return cast(Report, content)


def _fill_in(report: dict[str, Any]) -> None:
    """Adds what the first release did not store."""
    for step in report["steps"]:
        step["traits"], step["groups"] = stored_traits(step), targets_of(step)
        step.setdefault("lost_antecedents", None)
        for edit in step["samples"]:
            edit.setdefault("group", step["group"])
    report.setdefault("definition", "co-occurrence")
    for group in report["groups"].values():
        for change in ("lost", "gained"):
            group.setdefault(change, {"stereotype": [], "anti_stereotype": []})
        for side in filter(None, (group["before"], group["after"])):
            unknown = dict.fromkeys(("documents", "document_share", "pronoun_share"))
            side.update(unknown | {"terms": {}, "pronouns": {}, "slurs": 0} | side)
            side["samples"] = {"sentences": [], "attributes": {}} | side["samples"]
        if shift := group["shift"]:
            shift.setdefault("digits", digits_for(shift["points"], shift["noise"]))
            # Its test of two samples took every sentence of a group that had changed to be new.
            all_new = shift["test"] == "two samples" and (
                shift["sentences"] or shift["verdict"] != "unchanged"
            )
            shift.setdefault("arrived", group["after"]["sentences"] if all_new else 0)
