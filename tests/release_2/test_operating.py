"""What release 2 added for operators: flags, metrics and log lines."""

import json
from importlib.metadata import version

import pytest

from harness.host import free_port
from tests.release_1.surface import series_of, words_in_help
from tests.support.stage import request


@pytest.mark.parametrize("command", ["dlq list", "dlq replay", "dlq purge"])
def test_dlq_commands_keep_their_flags(command):
    assert {"--reason", "--keep-days", "CORRELATION_ID"} <= words_in_help(command)


def test_dead_letters_are_chosen_by_reason_and_by_request_id(stage):
    def dlq(command):
        return stage.command("dlq", *command.split())

    def listed(choice=""):
        lines = dlq(f"list --json {choice}").stdout.splitlines()
        return sorted(json.loads(line)["correlation_id"] for line in lines)

    stage.worker()
    from_a_client = "turn-7.0123456789abcdef01234567"
    stage.send(request(), correlation_id=from_a_client, reply_to="nowhere")
    stage.send(request(), correlation_id="homeless", reply_to="nowhere")
    stage.send(request(), correlation_id="looping", reply_to=stage.queue)
    stage.wait_for_depth(stage.dead, 3)

    assert listed("--reason reply_to_refused --keep-days 7") == ["looping"]
    assert dlq("purge --yes turn-7").returncode == 0
    assert dlq("replay --reason reply_unroutable").returncode == 1  # its reply queue is gone
    assert listed() == ["homeless", "looping"]


def test_metrics_and_log_lines(stage):
    worker = stage.worker(
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{free_port()}", OTEL_TRACES_EXPORTER="zipkin"
    )
    assert worker.wait_for("worker.starting").keys() >= {"version", "brokers", "settings"}
    assert "OTEL_" in worker.wait_for("tracing.off")["cause"]
    assert series_of(worker) >= {
        f'build_info{{version="{version("ibex-context-formatter")}"}}',
        'dead_letters_total{reason="reply_unconfirmed"}',
        "log_lines_dropped_total",
    }
