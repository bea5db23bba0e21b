"""How a command ends."""

from enum import IntEnum

import click


class Exit(IntEnum):
    OK = 0
    INCOMPLETE = 1
    USAGE = 2
    BROKER = 3
    BUG = 70
    CLOSED_PIPE = 141


class Failure(click.ClickException):
    """Ends the command with one line on standard error."""

    def __init__(self, message: str, code: Exit) -> None:
        super().__init__(message)
        self.exit_code = code  # type: ignore[misc, unused-ignore]
