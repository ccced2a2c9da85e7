"""Ctrl-C, handled so that it is never lost and never leaves half of a report."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STATUS, MESSAGE = 130, "interrupted: there is no result"


def guard_command() -> None:
    """Under ``python -m cookbook.NAME``, make Ctrl-C end the process at once, from now on.

    A KeyboardInterrupt is not enough: an import that it lands in may swallow it, or raise another.
    """

    def leave(*_: object) -> None:
        os.write(2, b"\r\x1b[K" * os.isatty(2) + f"{MESSAGE}\n".encode())  # over a progress bar
        os._exit(STATUS)

    # While Python imports the package of the module that it is to run, argv[0] is "-m".
    if sys.argv[:1] == ["-m"] and re.match(r"(-\w*m)?cookbook\.", sys.orig_argv[-len(sys.argv)]):
        signal.signal(signal.SIGINT, leave)


@contextmanager
def handled_by(handler: Callable[..., None]) -> Iterator[None]:
    """Handle Ctrl-C in another way for a while."""
    if threading.current_thread() is not threading.main_thread():  # Only that one hears signals.
        yield
        return
    earlier = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


@contextmanager
def postponed() -> Iterator[threading.Event]:
    """Hold Ctrl-C back until the block ends. The event says whether it has been pressed."""
    pressed = threading.Event()
    try:
        with handled_by(lambda *_: pressed.set()):
            yield pressed
    finally:
        if pressed.is_set():
            signal.raise_signal(signal.SIGINT)
