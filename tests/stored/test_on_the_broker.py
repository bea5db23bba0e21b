"""What a release leaves on a broker: queues, waiting requests and dead letters."""

import json
import time
from pathlib import Path

import pika
import pytest

RECORDED = json.loads(Path(__file__).with_name("dead_letter.json").read_text())


def declare_as_released(stage, queue_type="quorum"):
    store = {"x-queue-type": queue_type, "x-message-ttl": 604_800_000}
    requests = {
        "x-queue-type": queue_type,
        "x-dead-letter-exchange": "",
        "x-dead-letter-routing-key": stage.dead,
    }
    if queue_type == "quorum":
        store["x-delivery-limit"] = 2_147_483_647
        requests["x-delivery-limit"] = 20
        requests["x-dead-letter-strategy"] = "at-least-once"
        requests["x-overflow"] = "reject-publish"
    queues = {stage.dead: store, stage.replies: store, stage.queue: requests}
    for queue, arguments in queues.items():
        stage.channel.queue_declare(queue, durable=True, arguments=arguments)
    return queues


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_queues_and_waiting_requests_are_accepted(stage, queue_type):
    declare_as_released(stage, queue_type)
    stage.send_numbered(3)
    stage.worker(queue_type=queue_type)
    stage.assert_numbered_answered(3)


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_our_queues_have_exactly_the_released_arguments(stage, queue_type):
    # Declaring again is not enough: the broker compares only the arguments that it knows.
    stage.worker(queue_type=queue_type)
    listing = json.loads(stage.broker.ctl("list_queues", "name", "arguments", "--formatter=json"))
    stored = {row["name"]: {name: value for name, _, value in row["arguments"]} for row in listing}
    released = declare_as_released(stage, queue_type)
    assert {queue: stored[queue] for queue in released} == released


def test_a_waiting_request_for_the_chat_form_is_told_of_the_view(stage):
    declare_as_released(stage)
    stage.send({"messages": [], "nonce": "N", "options": {"chat": True}})
    stage.worker()
    [reply] = stage.receive(1)
    [problem] = reply.json["error"]["details"]
    assert problem["path"] == "options.chat"
    assert "view" in problem["problem"]
    assert stage.depth(stage.dead) == 0


def test_a_dead_letter_is_listed_and_replayed(stage):
    declare_as_released(stage)
    letter = pika.BasicProperties(**RECORDED["letter"])
    letter.headers = letter.headers | {"x-ibex-dead-at": int(time.time()) - 3600}
    stage.channel.basic_publish("", stage.dead, RECORDED["body"], letter)

    listed = json.loads(stage.command("dlq", "list", "--json", "--bodies").stdout)
    assert 3600 <= listed.pop("age_seconds") < 4200
    assert listed == {
        "correlation_id": "turn-7",
        "reason": "reply_unroutable",
        "size_bytes": len(RECORDED["body"]),
        "reply_to": "nowhere",
        "body": RECORDED["body"],
    }
    stage.worker()
    assert stage.command("dlq", "replay", "--reply-to", stage.replies, "turn-7").returncode == 0
    [reply] = stage.receive(1)
    assert (reply.id, reply.json["assembled_context"]) == ("turn-7", "user: Still there?")


def test_a_letter_and_the_copy_that_a_killed_command_left_count_as_one(stage):
    """The copy names its original by a digest, which is thus a stored format too."""
    declare_as_released(stage)
    for stored in ("letter", "copy"):
        properties = pika.BasicProperties(**RECORDED[stored])
        stage.channel.basic_publish("", stage.dead, RECORDED["body"], properties)
    [line] = stage.command("dlq", "list", "--json", "--keep-days", 3650).stdout.splitlines()
    assert json.loads(line)["correlation_id"] == "turn-7"


def test_our_dead_letter_is_written_as_the_stored_one_was(stage):
    stage.worker()
    stage.send(RECORDED["body"].encode(), **RECORDED["request"])
    [letter] = stage.receive(1, stage.dead)
    expected = pika.BasicProperties(**RECORDED["letter"])
    written = {name: letter.properties.headers[name] for name in expected.headers}
    assert abs(written["x-ibex-dead-at"] - time.time()) < 600
    letter.properties.headers = written | {"x-ibex-dead-at": expected.headers["x-ibex-dead-at"]}
    assert (letter.body.decode(), vars(letter.properties)) == (RECORDED["body"], vars(expected))
