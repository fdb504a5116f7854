"""The `curate` process: how it starts and how it ends. It imports little, so that it answers Ctrl-C at once."""

import os
import signal
import sys
from types import FrameType

_INTERRUPTED = 130


def main() -> None:
    with _QuietInterrupts():
        _leave_ascii_locale()
        if sys.platform == "linux":
            # Arrow's own allocator would give its pages back after each batch. Workers inherit this.
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        from curate.cli.app import run

        run()


def _leave_ascii_locale() -> None:
    """Start again in Python's UTF-8 mode, since Arrow and ONNX Runtime could open no path with an accent."""
    if sys.getfilesystemencoding() == "ascii":
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


class _QuietInterrupts:
    """After Ctrl-C, whatever the block raises ends in a quiet exit: an import may turn it into any error."""

    def __enter__(self) -> None:
        self._came = False
        self._handler, self._hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
        # A background job ignores Ctrl-C, and should go on doing so.
        if self._handler is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)
            sys.unraisablehook = self._lost

    def __exit__(self, *exception: object) -> None:
        signal.signal(signal.SIGINT, self._handler)
        sys.unraisablehook = self._hook
        if self._came:
            sys.exit(_INTERRUPTED)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self._came = True
        raise KeyboardInterrupt

    def _lost(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python would print and forget a Ctrl-C that lands in a finaliser, of which imports run many."""
        if unraisable.exc_type is KeyboardInterrupt:
            from _thread import interrupt_main
            from threading import Timer

            Timer(0.01, interrupt_main).start()
        else:
            self._hook(unraisable)
