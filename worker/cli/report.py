"""Print what came of each request, for `format` and `send`."""

import json

from worker.cli.exits import Exit
from worker.cli.output import tell, write_line


class Report:
    """Prints replies in order. Errors and warnings go to standard error, with their place."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.formatted = self.refused = 0

    def add(self, place: str, body: bytes) -> None:
        reply = json.loads(body)
        if self._as_json:
            write_line(body)
        if error := reply.get("error"):
            self.refused += 1
            problems = [f"{detail['path']} {detail['problem']}" for detail in error["details"]]
            for problem in problems or [error["message"]]:
                tell(f"{place}: {error['code']}: {problem}")
            return
        if not self._as_json:
            separator = b"---\n" if self.formatted else b""
            write_line(separator + reply["assembled_context"].encode())
            for warning in reply["warnings"]:
                tell(f"{place}: warning: {' at '.join(warning.values())}")
        self.formatted += 1

    @property
    def exit_code(self) -> Exit:
        return Exit.INCOMPLETE if self.refused else Exit.OK
