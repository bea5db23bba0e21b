"""Run the chat examples with their real SDKs, a real broker and worker, and a stand-in provider."""

import argparse
import sys
from collections.abc import Iterable, Sequence

from harness.broker import running_broker
from harness.examples.checks import SCRIPT, tallies
from harness.examples.programs import EXAMPLES, run_example
from harness.examples.provider import running_provider
from harness.host import clean_up_on_signals, free_port
from harness.install import NoBrokerError
from harness.process import WorkerProcess

LEGEND = """
Extend    requests that extend the one before, with its answer and signature
Results   tool results that arrived contained, and decode to their text
Memories  memories that the conversation holds exactly once
Notice    requests whose system prompt is the directive and the notice
Types     replies whose messages the SDK's own types accept
Objects   replies whose messages are the kinds of object that were sent
Warnings  replies with no false warning"""


def run_all(names: Sequence[str]) -> list[str]:
    """Print a row for each example, and return what went wrong."""
    problems = []
    with (
        running_broker() as broker,
        WorkerProcess({"amqp_url": broker.url, "http_port": free_port()}) as worker,
    ):
        worker.wait_for("worker.ready")
        for index, name in enumerate(names):
            with running_provider(SCRIPT) as provider:
                replies, failure = run_example(name, broker.url, provider.url)
            checked = tallies(provider, replies)
            if index == 0:
                print_row("Example", checked)
            print_row(name, checked.values())
            found = [
                *(f"{check} is {tally}" for check, tally in checked.items() if not tally.holds),
                *(f"a request was refused: {reason}" for reason in provider.refusals),
                next((reply["type_error"] for reply in replies if reply["type_error"]), ""),
                failure,
            ]
            problems += [f"{name}: {problem}" for problem in found if problem]
    print(LEGEND)
    return problems


def print_row(name: str, cells: Iterable[object]) -> None:
    print(f"{name:18}", *(f"{cell!s:>9}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/examples", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=EXAMPLES, default=EXAMPLES)
    clean_up_on_signals()
    try:
        sys.exit("\n".join(run_all(parser.parse_args().only)) or None)
    except NoBrokerError as error:
        sys.exit(str(error))
