"""The `ibex-formatter` command: one module for each subcommand, and what they share."""

import importlib
import os
import signal
import sys

import click

from ..config import SettingsError
from ..observe.redaction import describe_bug
from .exits import Exit, Failure


class _Commands(click.Group):
    """Imports only the command that is run, so that it loads no other's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["run", "format", "send", "dlq", "schema", "doctor", "health"]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f".{name}", __name__).command
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="ibex-context-formatter", message="%(prog)s %(version)s")
def cli() -> None:
    """Assemble an agent's directive, history, memories and tools into one context.

    \b
    Try it with no broker:
      echo '{"directive": "Be brief."}' | ibex-formatter format -
    Then start a worker, and send it the same:
      ibex-formatter run &
      echo '{"directive": "Be brief."}' | ibex-formatter send -

    \b
    Settings are environment variables. The main one, with its default:
      IBEX_CONTEXT_FORMATTER_AMQP_URL=amqp://guest:guest@127.0.0.1:5672/
    docs/operations.md lists them all.

    \b
    Exit codes:
      0    done
      1    a request was refused, a check failed, or work was left undone
      2    a bad argument, file or setting
      3    the broker cannot be reached or refuses us, or no worker answered
      70   a bug in this program
      130  interrupted
      141  the output was closed
    """


def main() -> None:
    # Python sets a closed stream to None. These stand-ins read as empty, fail to print the output,
    # and discard messages. They also keep a socket from taking a standard descriptor.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    try:
        sys.exit(cli.main(prog_name="ibex-formatter", standalone_mode=False))
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
    except SettingsError as error:
        failure: click.ClickException = Failure(str(error), Exit.USAGE)
    except click.ClickException as error:
        failure = error
    except Exception as bug:
        failure = Failure(f"a bug in ibex-formatter: {describe_bug(bug)}", Exit.BUG)
    failure.show()
    sys.exit(failure.exit_code)
