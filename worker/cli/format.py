from typing import IO

import click

from .. import config
from ..handler import Handler
from .exits import Exit
from .report import Report, json_option
from .request_files import RequestFile, file_argument


@click.command("format")
@file_argument
@json_option
def command(file: IO[bytes], as_json: bool) -> Exit:
    """Format requests here, with no broker.

    FILE, or - for standard input, holds one JSON request, an array of them, or JSON Lines. Contexts
    are printed with a line of --- between them, and a view as JSON. Exits 1 if any request
    was refused.

    \b
    Example:
      ibex-formatter format examples/on-call.json
    """
    handler = Handler.from_settings(config.load(config.FormatSettings))
    input_, report = RequestFile(file), Report(as_json)
    for source in input_.requests():
        report.add(input_.place(source), handler.handle(source.body).body)
    return report.exit_code
