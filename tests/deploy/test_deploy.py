"""What operators copy."""

import json
import re
from pathlib import Path

import pika
import pytest

from harness.host import eventually
from harness.process import WorkerProcess
from tests.support.stage import PASSWORD, run_command
from worker.client import BlockingFormatterClient, ReplyTimeoutError
from worker.config import PREFIX, Settings


def test_compose_passes_on_every_setting_but_the_addresses():
    passed = re.findall(rf"^ +{PREFIX}(\w+):$", Path("docker-compose.yml").read_text(), re.M)
    kept_out = set(map(str.upper, Settings.model_fields)) - set(passed)
    assert kept_out == {"AMQP_URL", "AMQP_URL_FILE", "HTTP_HOST", "HTTP_PORT"}


def test_worker_client_and_dlq_run_as_the_users_of_the_definitions(broker):
    def url(user):
        return f"amqp://ibex-{user}:{PASSWORD}@127.0.0.1:{broker.port}/ibex"

    broker.import_definitions(Path("deploy/definitions.json"))
    for user in ("worker", "caller", "dlq"):
        broker.ctl("change_password", f"ibex-{user}", PASSWORD)

    with BlockingFormatterClient(url("caller"), timeout=60) as client:
        with WorkerProcess({"amqp_url": url("worker")}) as worker:
            worker.wait_for("worker.ready")
            assert client.format({"tools": ["t"]}).assembled_context == "t"
            worker.stop()
        with pytest.raises(ReplyTimeoutError):
            client.format({"tools": ["late"]}, timeout=0.2)

    def dlq(*arguments):
        return run_command("dlq", *arguments, amqp_url=url("dlq")).stderr

    eventually(lambda: dlq("list") == b"1 dead letter: 1 expired\n", "the request to expire")
    replies = "ibex.context.formatted"
    assert dlq("replay", "--expired", "--reply-to", replies) == b"replayed 1 dead letter\n"
    with (
        WorkerProcess({"amqp_url": url("worker")}),
        pika.BlockingConnection(pika.URLParameters(url("caller"))) as caller,
    ):
        body = next(caller.channel().consume(replies, inactivity_timeout=60))[2]
        assert json.loads(body)["assembled_context"] == "late"
        with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="ACCESS_REFUSED"):
            caller.channel().basic_get("ibex.context.format.dead")

    listed = broker.ctl("list_queues", "--vhost=ibex", "name", "policy", "--formatter=json")
    assert {queue["name"]: queue["policy"] for queue in json.loads(listed)} == {
        "ibex.context.format": "ibex-requests",
        "ibex.context.format.dead": "ibex-dead-letters",
        replies: "ibex-replies",
    }
