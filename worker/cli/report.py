"""What `format` and `send` share: reading the file, and printing what came of each request."""

import json
import os
from collections.abc import Iterator
from typing import IO

import click

from worker.cli.exits import Exit, Failure
from worker.cli.output import tell, write_line
from worker.cli.request_files import Source, read_requests


class Report:
    """Prints replies in order. Errors and warnings go to standard error, with their line."""

    def __init__(self, file: IO[bytes], as_json: bool) -> None:
        self._file = file
        self._name = click.format_filename(getattr(file, "name", "<stdin>"))
        self._as_json = as_json
        self.formatted = self.refused = 0

    def requests(self) -> Iterator[Source]:
        source = None
        try:
            # A reader of our own: Python cannot exit while a thread waits inside sys.stdin's.
            with os.fdopen(os.dup(self._file.fileno()), "rb") as file:
                for source in read_requests(file):
                    yield source
        except UnicodeDecodeError as error:
            cause = f"is cut off or not valid {error.encoding}"
            raise Failure(f"{self._name} {cause}; save it as UTF-8", Exit.USAGE) from None
        except OSError as error:
            raise Failure(f"cannot read {self._name}: {error.strerror}", Exit.USAGE) from None
        if source is None:
            raise Failure(f"{self._name} holds no request", Exit.USAGE)

    def file_size(self) -> int | None:
        """None for a pipe."""
        return os.fstat(self._file.fileno()).st_size if self._file.seekable() else None

    def place(self, source: Source) -> str:
        return f"{self._name}, request at line {source.line}"

    def add(self, source: Source, body: bytes) -> None:
        reply = json.loads(body)
        if self._as_json:
            write_line(body)
        if error := reply.get("error"):
            self.refused += 1
            problems = [f"{detail['path']} {detail['problem']}" for detail in error["details"]]
            for problem in problems or [error["message"]]:
                tell(f"{self.place(source)}: {error['code']}: {problem}")
            return
        if not self._as_json:
            separator = b"---\n" if self.formatted else b""
            write_line(separator + reply["assembled_context"].encode())
            for warning in reply["warnings"]:
                tell(f"{self.place(source)}: warning: {' at '.join(warning.values())}")
        self.formatted += 1

    @property
    def exit_code(self) -> Exit:
        return Exit.INCOMPLETE if self.refused else Exit.OK
