import click

from .. import config
from ..doctor.checks import Finding, examine
from ..observe.redaction import printable
from .exits import Exit
from .on_broker import run_on_broker
from .output import write_line


@click.command("doctor")
def command() -> Exit:
    """Check the settings, the broker, this user's permissions, the queues and a round trip.

    Each failure gets one line with its remedy, and then it exits 1. What this user may not see is
    marked unknown. It sends empty requests, takes no one's message, and changes nothing.
    """
    try:
        settings = config.load(config.Settings)
    except config.SettingsError as error:
        _show(Finding("FAIL", "settings", str(error)))
        return Exit.INCOMPLETE
    return run_on_broker(_report(settings), settings)


async def _report(settings: config.Settings) -> Exit:
    code = Exit.OK
    async for finding in examine(settings):
        _show(finding)
        if finding.verdict == "FAIL":
            code = Exit.INCOMPLETE
    return code


def _show(finding: Finding) -> None:
    write_line(printable(f"{finding.verdict:<8} {finding.subject:<12} {finding.text}").encode())
