"""The `ibex-formatter` command. Commands import the broker code only when they need it."""

import signal
import sys

import click

from worker.cli import dlq, formatting, operating
from worker.cli.exits import Exit, Failure
from worker.config import SettingsError
from worker.observe.redaction import describe_bug


@click.group(
    commands=[
        operating.run,
        formatting.format_,
        formatting.send,
        dlq.dlq,
        operating.schema,
        operating.health,
    ],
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
      1    a request was refused, the worker is not ready, or work was left undone
      2    a bad argument, file or setting
      3    the broker cannot be reached or refuses us, or no worker answered
      70   a bug in this program
      130  interrupted
      141  the output was closed
    """


def main() -> None:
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
