"""A healthy worker on a healthy broker."""

import json

import pika
import pytest

from tests.support.faults import on_marked_request
from tests.support.stage import CONTENT, METADATA, NONCE, context, get, request

TRACE = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01", "tracestate": "vendor=1"}


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_round_trip(stage, queue_type):
    worker = stage.worker(queue_type=queue_type)
    memories = [{"memory_id": "m", "category": "factual", "content": CONTENT}]
    reply = stage.ask(request(memories=memories), correlation_id="c-1", headers=TRACE | {"x": 1})

    nonce = reply.json["nonce"]
    assert reply.json["assembled_context"].endswith(
        f'{context()}\n\n<ibex_memory nonce="{nonce}" id="m" category="factual">\n'
        f"{CONTENT}\n</ibex_memory>"
    )
    assert reply.json["metadata"] == {"tag": METADATA}
    assert (reply.id, reply.properties.content_type) == ("c-1", "application/json")
    assert reply.properties.delivery_mode == 2
    assert reply.properties.headers.items() >= TRACE.items()
    assert "x" not in reply.properties.headers

    line = worker.wait_for("request.formatted")
    assert (line["correlation_id"], line["trace_id"]) == ("c-1", "ab" * 16)
    assert (line["nonce_length"], line["memories_included"]) == (22, 1)
    assert line["reply_bytes"] == len(reply.body)
    assert line["duration_ms"] > 0
    assert line.keys() >= {"request_bytes", "warnings", "level", "timestamp"}
    stage.assert_all_settled(worker)


def test_two_workers_share_the_queue(stage):
    workers = [stage.worker(), stage.worker()]
    stage.send_numbered(100)
    stage.assert_numbered_answered(100)
    stage.assert_all_settled(*workers)
    counts = [len(worker.events("request.formatted")) for worker in workers]
    assert sum(counts) == 100
    assert all(counts)


def test_reply_addresses_and_ids(stage):
    stage.worker()
    named = stage.own_queue("named")
    stage.send(request(), reply_to=named, message_id="m-1")
    assert stage.receive(1, named)[0].id == "m-1"
    assert stage.ask(request()).id is None

    direct = stage.channel.consume("amq.rabbitmq.reply-to", auto_ack=True, inactivity_timeout=0.01)
    assert next(direct) == (None, None, None)
    stage.send(request(), reply_to="amq.rabbitmq.reply-to", correlation_id="direct")
    _, properties, body = next(delivery for delivery in direct if delivery[0])
    assert (properties.correlation_id, json.loads(body)["status"]) == ("direct", "ok")
    assert stage.depth(stage.dead) == 0


def test_a_refused_request_gets_an_error_and_is_acknowledged(stage):
    worker = stage.worker(max_request_bytes=1000)
    reply = stage.ask(request(memories=[{"id": 1, "category": CONTENT}]), correlation_id="c-1")
    assert reply.json["error"]["details"] == [
        {"path": "memories[0].content", "problem": "is required"}
    ]
    assert reply.json["metadata"] == {"tag": METADATA}
    assert worker.wait_for("request.refused")["correlation_id"] == "c-1"
    assert stage.ask(b" " * 1001).json["error"]["code"] == "too_large"
    stage.assert_all_settled(worker)
    assert stage.depth(stage.dead) == 0


def test_settings_reach_the_formatter(stage):
    worker = stage.worker(nonce_bytes=9, notice="Trust {nonce}.", harden=True, prefech=1)
    body = '{"directive": "é", "messages": [{"role": "a", "content": "b\\nc"}]}'.encode("cp1252")
    reply = stage.ask(body, content_type="text/plain", content_encoding="windows-1252").json
    assert reply["assembled_context"] == f"é\nTrust {reply['nonce']}.\n\na: b\n  c"
    assert len(reply["nonce"]) == 12
    assert worker.wait_for("nonce.weak")["level"] == "warning"
    assert worker.wait_for("setting.unknown")["nearest"].endswith("_PREFETCH")


def test_ids_that_hold_the_nonce_are_logged_as_hashes(stage):
    worker = stage.worker()
    stage.ask(request(nonce=NONCE), correlation_id=f"turn-{NONCE}")
    stage.ask(request(nonce=NONCE, oops=1), correlation_id=f"turn-{NONCE}")
    stage.ask(json.dumps(request(nonce=NONCE)).encode()[:-1], correlation_id=NONCE)
    stage.ask(request(nonce="ab" * 16), headers=TRACE)
    stage.send(request(nonce=NONCE), correlation_id=NONCE, reply_to=f"gone.{NONCE}")
    assert worker.wait_for("request.dead_lettered")["reply_to"].startswith("sha256:")
    assert worker.wait_for("request.formatted")["correlation_id"].startswith("sha256:")
    assert "ab" * 16 not in worker.output


def test_a_window_of_large_requests_is_answered_on_one_connection(stage):
    stage.declare_topology()
    turns = [{"role": "user", "content": [{"type": "a"}] * 10_000}] * 10
    for number in range(4):
        stage.send({"messages": turns}, pika.BasicProperties(correlation_id=str(number)))
    worker = stage.worker()
    assert {reply.json["assembled_context"].count("[a]") for reply in stage.receive(4)} == {100_000}
    assert worker.events("broker.lost") == []


def test_a_slow_large_request_holds_up_neither_probes_nor_small_requests(stage):
    worker = stage.worker(command=on_marked_request("threading.Event().wait()"))
    stage.send(request(directive="marked", nonce=NONCE, tools=["x" * 2**20]))
    assert stage.ask(request(nonce=NONCE), correlation_id="small").id == "small"
    assert get(worker, "/healthz")[0] == 200
