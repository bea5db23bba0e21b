"""Standard output: exact bytes for a pipe or a file, and nothing but text for a terminal."""

import os
import re
import sys

import click

from ..observe.redaction import printable
from .exits import Exit, Failure

_ACTS_ON_A_TERMINAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_line(line: bytes) -> None:
    if sys.stdout.isatty():
        # Written as JSON escapes, so that a line of JSON stays valid.
        text = line.decode(errors="backslashreplace")
        line = _ACTS_ON_A_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()
    try:
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try to flush the same bytes again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise click.exceptions.Exit(Exit.CLOSED_PIPE) from None
        raise Failure(f"cannot write the output: {error.strerror}", Exit.USAGE) from None


def tell(message: str) -> None:
    """A line for the person, on standard error."""
    print(printable(message), file=sys.stderr)
