"""Print what came of each request, for `format` and `send`."""

import click

from ..client.errors import read_reply
from .exits import Exit
from .output import tell, write_line

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print each whole reply as a line of JSON."
)


class Report:
    """Prints replies in order. Errors and warnings go to standard error, with their place."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.formatted = self.refused = 0

    def add(self, place: str, body: bytes) -> None:
        reply = read_reply(body)
        if self._as_json:
            write_line(body)
        if reply.status == "error":
            self.refused += 1
            for problem in reply.error.details or [reply.error.message]:
                tell(f"{place}: {reply.error.code}: {problem}")
            return
        if not self._as_json:
            text = reply.view.model_dump_json() if reply.view else reply.assembled_context
            write_line((("---\n" if self.formatted else "") + text).encode())
            for warning in reply.warnings:
                at = f" at {warning.path}" if warning.path else ""
                tell(f"{place}: warning: {warning.code}{at}")
        self.formatted += 1

    @property
    def exit_code(self) -> Exit:
        return Exit.INCOMPLETE if self.refused else Exit.OK
