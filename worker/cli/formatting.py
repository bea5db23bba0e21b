"""`format` and `send`: a file of requests in, their replies out."""

import math
from typing import IO

import click

from worker import config
from worker.cli.exits import Exit
from worker.cli.report import Report
from worker.cli.request_files import RequestFile
from worker.wire.limits import MAX_TIMEOUT_SECONDS

_file_argument = click.argument("file", type=click.File("rb"))
_json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print each whole reply as a line of JSON."
)


@click.command("format")
@_file_argument
@_json_option
def format_(file: IO[bytes], as_json: bool) -> Exit:
    """Format requests here, with no broker.

    FILE, or - for standard input, holds one JSON request, an array of them, or JSON Lines. Contexts
    are printed with a line of --- between them. Exits 1 if any request was refused.

    \b
    Example:
      ibex-formatter format examples/on-call.json
    """
    handler = config.load(config.Settings).handler()
    input_, report = RequestFile(file), Report(as_json)
    for source in input_.requests():
        report.add(input_.place(source), handler.handle(source.body).body)
    return report.exit_code


@click.command()
@_file_argument
@_json_option
@click.option(
    "--timeout",
    type=click.FloatRange(0, MAX_TIMEOUT_SECONDS, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each reply.",
)
def send(file: IO[bytes], as_json: bool, timeout: float) -> Exit:
    """Send requests to the workers, and print their replies in order.

    FILE and the output are as for `format`. Requests are sent as they are read, so FILE may be a
    pipe that stays open. Stops with exit 3 at the first request that gets no reply.

    \b
    Example:
      ibex-formatter send --json requests.jsonl > replies.jsonl
    """
    if math.isnan(timeout):
        raise click.BadParameter("must be a number", param_hint="--timeout")
    from worker.cli.on_broker import run_on_broker
    from worker.cli.sending import send_all

    settings, report = config.load(config.Settings), Report(as_json)
    run_on_broker(send_all(settings, RequestFile(file), report, timeout), settings)
    return report.exit_code
