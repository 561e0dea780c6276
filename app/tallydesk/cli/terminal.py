"""Results go to standard output, and progress to standard error. Users' text stays text."""

import re
import sys

from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPED_WIDTH = 120


def _console(*, stderr: bool) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


out = _console(stderr=False)
err = _console(stderr=True)


def plain(text: str) -> str:
    """Without the characters that a terminal would act on."""
    return _CONTROL.sub("", text)


def say(message: str) -> None:
    err.print(plain(message), soft_wrap=True)
