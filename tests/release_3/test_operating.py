"""What release 3 added for operators: `doctor`, choosing letters by metadata, and a metric."""

import json
import time

import pytest

from harness.host import free_port
from tests.release_1.surface import series_of, words_in_help
from tests.support.stage import get, request


def doctor(stage, **settings):
    """The exit code, and the first two words of each line: its verdict and its subject."""
    done = stage.command("doctor", **settings)
    return done.returncode, {
        " ".join(line.split()[:2]) for line in done.stdout.decode().splitlines()
    }


def test_doctor_passes_a_healthy_system(served):
    code, findings = doctor(served)
    assert code == 0
    assert findings >= {"ok settings", "ok connection", "ok queue", "ok permissions", "ok round"}


@pytest.mark.parametrize(
    ("settings", "failure"),
    [
        ({"prefetch": 0}, "FAIL settings"),
        ({"prefech": 1}, "FAIL settings"),
        ({"amqp_url": f"amqp://127.0.0.1:{free_port()}/"}, "FAIL connection"),
        ({"queue_type": "classic"}, "FAIL queue"),
    ],
)
def test_doctor_exits_1_and_names_the_check_that_failed(served, settings, failure):
    code, findings = doctor(served, **settings)
    assert (code, failure in findings) == (1, True)


def test_doctor_does_not_fail_for_what_it_cannot_try(served):
    code, findings = doctor(served, reply_to_pattern="replies")
    assert (code, "unknown round" in findings) == (0, True)


@pytest.mark.parametrize("command", ["dlq list", "dlq replay", "dlq purge"])
def test_dlq_commands_keep_their_flags(command):
    assert "--metadata" in words_in_help(command)


def test_dead_letters_are_chosen_by_metadata(stage):
    def dlq(command):
        return stage.command("dlq", *command.split())

    def listed(choice=""):
        lines = dlq(f"list --json {choice}").stdout.splitlines()
        return sorted(json.loads(line)["correlation_id"] for line in lines)

    stage.worker()
    letters = {"a": {"user": 42, "paid": True}, "b": {"user": "42"}, "c": {"user": 7}, "d": {}}
    for name, metadata in letters.items():
        stage.send(request(metadata=metadata), correlation_id=name, reply_to="nowhere")
    stage.wait_for_depth(stage.dead, 4)

    assert listed("--metadata user=42 --metadata user=7") == ["a", "b", "c"]
    assert listed("--metadata user=42 --metadata paid=true") == ["a"]
    assert dlq("purge --yes --metadata user=").returncode == 2
    assert dlq("purge --yes --metadata user=42").returncode == 0
    assert dlq(f"replay --metadata user=7 --reply-to {stage.replies}").returncode == 0
    assert stage.receive(1)[0].id == "c"
    assert listed() == ["d"]


def test_the_wait_is_measured_and_the_caller_is_logged(stage):
    worker = stage.worker()
    stage.ask(request(), app_id="booking", headers={"timestamp_in_ms": int(time.time() * 1000)})
    assert worker.wait_for("request.formatted")["app_id"] == "booking"
    assert 'request_wait_seconds_bucket{le="2.5"}' in series_of(worker)
    assert "ibex_formatter_request_wait_seconds_count 1.0" in get(worker, "/metrics")[1]
