"""Methods, detectors and formats that other packages add through entry points.

Reading the installed packages' metadata takes time, so ask here only about a name that is not built in.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from curate.base.errors import CurateError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


def plugin_names(group: str) -> list[str]:
    """The names in an entry point group, such as `curate.methods`. Nothing is imported."""
    return sorted(_entry_points(group).names)


def load_plugin(group: str, name: str, *required: str) -> Any:
    """What `name`, one of `plugin_names(group)`, points to. It must have the `required` attributes."""
    point, *others = _entry_points(group).select(name=name)
    package = point.dist.name if point.dist else point.module
    if rivals := [other.value for other in others if other.value != point.value]:
        raise CurateError(
            f"Two plug-ins in {group} are named {name}: {point.value} and {rivals[0]}. Uninstall one."
        )
    try:
        loaded = point.load()
    except Exception as error:
        fault = f"can't be loaded ({type(error).__name__}: {' '.join(str(error).split())})"
        raise CurateError(
            f"The plug-in {name} ({point.value}) {fault}. Mend or uninstall {package}."
        ) from error
    unwritten = getattr(loaded, "__abstractmethods__", ())
    if missing := sorted({*unwritten, *(own for own in required if not hasattr(loaded, own))}):
        raise CurateError(
            f"The plug-in {name} ({point.value}) has no {' or '.join(missing)}, which {group} asks for. "
            f"Mend or uninstall {package}."
        )
    return loaded


@cache
def _entry_points(group: str) -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=group)
