"""A line of the log leads to the program that sent the request."""

import pytest

from ibex_formatter.client import BlockingFormatterClient, RequestRefusedError
from ibex_formatter.observe.redaction import hashed
from tests.support.stage import CONTENT, NONCE, request


def test_a_refusal_names_the_clients_program_and_the_fields_at_fault(stage):
    worker = stage.worker()
    client = BlockingFormatterClient(stage.broker.url, queue=stage.queue, app_id="billing")
    with client, pytest.raises(RequestRefusedError):
        client.format(request(memories=[{"id": 1}], options={CONTENT: True}), timeout=60)
    line = worker.wait_for("request.refused")
    assert (line["app_id"], line["fields"]) == ("billing", ["options.?", "memories.content"])
    assert "user_id" not in line


def test_app_id_and_user_id_follow_the_rules_for_ids(stage):
    worker = stage.worker()
    stage.ask(request(), app_id=b"a\x1b\xff", user_id="guest")
    stage.ask(request(nonce=NONCE), app_id=f"app-{NONCE}")
    stage.ask(b"{", app_id="billing", user_id="guest")
    stage.send(request(), app_id="billing", reply_to="nowhere")

    plain, with_nonce = (worker.wait_for("request.formatted", n) for n in (1, 2))
    assert (plain["app_id"], plain["user_id"]) == ("a\\x1b\\xff", "guest")
    assert with_nonce["app_id"] == hashed(f"app-{NONCE}")
    unread = worker.wait_for("request.refused")
    assert (unread["app_id"], unread["user_id"]) == (hashed("billing"), hashed("guest"))
    assert worker.wait_for("request.dead_lettered")["app_id"] == "billing"


@pytest.mark.parametrize(("app_id", "error"), [(7, TypeError), ("é" * 128, ValueError)])
def test_an_app_id_that_amqp_cannot_carry_is_refused_at_once(app_id, error):
    with pytest.raises(error, match="app_id"):
        BlockingFormatterClient(app_id=app_id)
