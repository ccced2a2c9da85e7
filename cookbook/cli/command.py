"""What every command does alike: options, errors and exit statuses."""

import argparse
import io
import math
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from cookbook import interrupts
from cookbook.cli.output import say
from cookbook.errors import InputError

DONE = 0
BAD_INPUT = 2
NOT_CONVERGED = 3
BROKEN_PIPE = 141


class Parser(argparse.ArgumentParser):
    """An argument parser whose complaints are one line, like all other bad input."""

    def __init__(self, **options: Any):
        super().__init__(**options)
        # Older versions of argparse take -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def run(
    parser: Parser, command: Callable[[argparse.Namespace], int], argv: Sequence[str] | None = None
) -> int:
    """Parse the arguments, run the command on them and return the exit status.

    A command should print its result last and at once, so that Ctrl-C leaves no part of one.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the terminal
    try:
        status = command(parser.parse_args(argv))
        sys.stdout.flush()
    except InputError as error:
        say(f"error: {error}")
        return BAD_INPUT
    except MemoryError:
        say("error: there is not enough memory; ask for fewer draws, or give fewer data")
        return BAD_INPUT
    except KeyboardInterrupt:
        say(interrupts.MESSAGE)
        return interrupts.STATUS
    except OSError as error:  # such as a full disk or a closed pipe behind standard output
        # Python flushes standard output once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return BROKEN_PIPE
        say(f"error: {error}")
        return BAD_INPUT
    return status


def whole_number(minimum: int) -> Callable[[str], int]:
    """An option type for whole numbers from `minimum` up."""

    def convert(text: str) -> int:
        if not (text.isdecimal() and int(text) >= minimum):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {minimum} or more")
        return int(text)

    return convert


def finite_number(text: str) -> float:
    """An option type for numbers other than NaN and infinity."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")
    return number
