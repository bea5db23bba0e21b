from typing import IO

import click

from .. import config
from ..handler import Handler
from .exits import Exit
from .report import Report, json_option
from .request_files import file_argument, requests_in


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
    report = Report(as_json)
    for place, body in requests_in(file):
        report.add(place, handler.handle(body).body)
    return report.exit_code
