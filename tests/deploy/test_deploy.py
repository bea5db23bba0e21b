"""What operators copy."""

import json
import re
import uuid
from pathlib import Path

import pika
import pytest

from harness.host import eventually
from harness.process import WorkerProcess
from ibex_formatter.client import BlockingFormatterClient, ReplyTimeoutError
from ibex_formatter.config import PREFIX, Settings
from tests.support.stage import PASSWORD, run_command


def test_compose_passes_on_every_setting_but_the_addresses():
    passed = re.findall(rf"^ +{PREFIX}(\w+):$", Path("docker-compose.yml").read_text(), re.M)
    kept_out = set(map(str.upper, Settings.model_fields)) - set(passed)
    assert kept_out == {"AMQP_URL", "AMQP_URL_FILE", "HTTP_HOST", "HTTP_PORT"}


def test_worker_client_and_dlq_run_as_the_users_of_the_definitions(broker):
    def url(user):
        return f"amqp://ibex-{user}:{PASSWORD}@127.0.0.1:{broker.port}/ibex"

    broker.import_definitions(Path("deploy/definitions.json"))
    for user in ("worker", "caller", "dlq"):
        broker.change_password(f"ibex-{user}", PASSWORD)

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


@pytest.fixture(scope="module")
def operators_vhost(broker, tmp_path_factory):
    """A vhost with a policy of its operator's, into which the definitions were then imported."""
    vhost = f"own-{uuid.uuid4().hex[:12]}"
    broker.ctl("add_vhost", vhost, "--description", "the operator's")
    broker.ctl("set_permissions", f"--vhost={vhost}", "guest", ".*", ".*", ".*")
    broker.ctl("set_policy", f"--vhost={vhost}", "one-day", r"\.dead$", '{"message-ttl": 86400000}')
    # The users are renamed too, since an import would reset another test's passwords.
    definitions = json.loads(
        Path("deploy/definitions.json")
        .read_text()
        .replace('"ibex"', f'"{vhost}"')
        .replace('"ibex-', f'"{vhost}-')
    )
    del definitions["vhosts"]  # as docs/existing-broker.md says to
    file = tmp_path_factory.mktemp("definitions") / "definitions.json"
    file.write_text(json.dumps(definitions))
    broker.import_definitions(file)
    with WorkerProcess({"amqp_url": broker.url + vhost}) as worker:
        worker.wait_for("worker.ready")
    return vhost


def test_an_import_leaves_an_operators_policy_and_vhost_alone(broker, operators_vhost):
    def listed(command, column, *flags):
        rows = json.loads(broker.ctl(command, *flags, "name", column, "--formatter=json"))
        return {row["name"]: row[column] for row in rows}

    policies = listed("list_queues", "policy", f"--vhost={operators_vhost}")
    assert policies["ibex.context.format.dead"] == "one-day"
    assert policies["ibex.context.format"] == f"{operators_vhost}-requests"
    assert listed("list_vhosts", "description")[operators_vhost] == "the operator's"


def test_the_scaler_can_neither_read_nor_purge_requests(broker, operators_vhost):
    user = f"{operators_vhost}-scaler"
    broker.change_password(user, PASSWORD)
    url = f"amqp://{user}:{PASSWORD}@127.0.0.1:{broker.port}/{operators_vhost}"
    with pika.BlockingConnection(pika.URLParameters(url)) as scaler:
        for attempt in (scaler.channel().basic_get, scaler.channel().queue_purge):
            with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="ACCESS_REFUSED"):
                attempt("ibex.context.format")
