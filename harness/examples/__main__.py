"""Run the chat examples with their real SDKs and a stand-in provider; Node's with a real worker."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection

from harness.broker import running_broker
from harness.examples.checks import CHECKS, failures, outcomes
from harness.examples.glue import glue_in
from harness.examples.programs import EXAMPLES, ProgramError, run_caller_tests, run_example
from harness.examples.warnings_as_errors import TRUE_WARNINGS
from harness.host import clean_up_on_signals, free_port
from harness.install import NoBrokerError
from harness.process import WorkerProcess

CALLER = "caller"


def problems_in(names: Sequence[str]) -> Iterator[str]:
    """Print a row for each example, and yield what went wrong."""
    print_row("Example", [*CHECKS, "Lines"])
    with_worker = [name for name in names if name == CALLER or EXAMPLES[name].is_node]
    yield from problems_of_each([name for name in names if name not in with_worker], None)
    if with_worker:
        port = free_port()
        with (
            running_broker() as broker,
            WorkerProcess({"amqp_url": broker.url, "http_port": port}) as worker,
        ):
            worker.wait_for("worker.ready")
            yield from problems_of_each(with_worker, broker.url)
            yield from (f"a reply warned {code}" for code in warnings_of(port) - TRUE_WARNINGS)
    print("", *(f"{name:10}{check.__doc__}" for name, check in CHECKS.items()), sep="\n")
    print(f"{'Lines':10}lines spent on the formatter, as harness/examples/glue.py counts them")


def problems_of_each(names: Sequence[str], amqp_url: str | None) -> Iterator[str]:
    for name in names:
        try:
            if name == CALLER and amqp_url:
                run_caller_tests(amqp_url)
                print_row(name, ["passes"])
            else:
                yield from (f"{name}: {problem}" for problem in check(name, amqp_url))
        except ProgramError as error:
            yield f"{name}: {error}"


def check(name: str, amqp_url: str | None) -> Iterator[str]:
    example = EXAMPLES[name]
    checked = outcomes(run_example(example, amqp_url))
    lines = glue_in(example.path.read_text())
    print_row(name, [*(f"{sum(each)}/{len(each)}" for each in checked.values()), len(lines)])
    yield from (f"{failure} failed" for failure in failures(checked))
    if len(lines) > example.most_lines:
        yield "\n".join(
            [f"more than {example.most_lines} lines are spent on the formatter:", *lines]
        )


def warnings_of(port: int) -> set[str]:
    with closing(HTTPConnection("127.0.0.1", port)) as worker:
        worker.request("GET", "/metrics")
        metrics = worker.getresponse().read().decode()
    counts = re.findall(r'warnings_total\{code="(\w+)"\} (\S+)', metrics)
    if not counts:
        raise LookupError("the worker's metrics count no warnings")
    return {code for code, count in counts if float(count)}


def print_row(name: str, cells: Iterable[object]) -> None:
    print(f"{name:18}", *(f"{cell!s:>8}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/examples", description=__doc__)
    everything = [*EXAMPLES, CALLER]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    clean_up_on_signals()
    try:
        sys.exit("\n".join(problems_in(parser.parse_args().only)) or None)
    except NoBrokerError as error:
        sys.exit(str(error))
