"""Messages and progress on stderr, and text made safe for a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console

# Markup is off, so that "[bold]" in a corpus or a path stays text.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False)
results = Console(markup=False, highlight=False, emoji=False)

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"
} | {code: f"\\u{code:04x}" for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it can't drive a terminal."""
    return text.translate(_CONTROLS)


def say(message: str) -> None:
    messages.print(printable(message), soft_wrap=True)


def warn(message: str) -> None:
    messages.print(printable(f"Warning: {message}"), style="yellow", soft_wrap=True)


@cache
def warn_once(message: str, about: str | None = None) -> None:
    """The same message is given again only if it is `about` something else."""
    warn(message)


@contextmanager
def progress(label: str, total: float | None, *, in_bytes: bool = False) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left, and yield the function that advances it."""
    from rich import progress as bars

    amounts = (
        (bars.DownloadColumn(), bars.TransferSpeedColumn()) if in_bytes else (bars.MofNCompleteColumn(),)
    )
    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), *amounts)
    with bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not messages.is_terminal,
    ) as bar:
        task = bar.add_task(printable(label), total=total)
        yield lambda amount: bar.advance(task, amount)
