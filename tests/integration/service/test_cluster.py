"""One node of three is cut from its peers or frozen, under default settings."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from harness.cluster import cut_off, make_leader, running_cluster
from harness.host import eventually
from ibex_formatter.client import BlockingFormatterClient, FormatterError
from tests.support.stage import Stage, context, get, request


@pytest.fixture
def nodes():
    with running_cluster(3) as running:
        yield running


def call_until_answered(client):
    def is_answered():
        with suppress(FormatterError):
            return client.format(request())

    eventually(is_answered, "a call to succeed")
    return time.monotonic()


def why_not_ready(worker):
    eventually(lambda: get(worker, "/readyz")[0] == 503, "the worker to be not ready")
    return get(worker, "/readyz")[1]


def test_service_resumes_within_25_seconds_whichever_node_is_cut(nodes):
    """A cut takes long to notice, so each arrangement has its own queue, and they share one cut."""
    bad, good, _ = nodes
    address = f"127.0.0.1:{bad.port}"
    with ExitStack() as stack:

        def deploy(leader, urls):
            stage = stack.enter_context(Stage(good))
            stage.settings["amqp_url"] = ",".join(node.url for node in urls)
            stage.running = stage.worker()
            make_leader(leader, stage.queue, nodes)
            client = BlockingFormatterClient(stage.settings["amqp_url"], queue=stage.queue)
            stage.client = stack.enter_context(client)
            client.format(request())
            client.format(request())  # by now the worker has widened its window
            return stage

        on_the_leader, on_a_follower = deploy(bad, nodes), deploy(good, nodes)
        elsewhere, idle = deploy(bad, nodes[::-1]), deploy(bad, nodes)
        called = [on_the_leader, on_a_follower, elsewhere]
        threads = stack.enter_context(ThreadPoolExecutor(8))
        stack.enter_context(cut_off(bad, nodes))
        cut_at = time.monotonic()
        calls = [threads.submit(call_until_answered, stage.client) for stage in called]
        doctors = [threads.submit(stage.command, "doctor") for stage in called]
        reason = threads.submit(why_not_ready, idle.running)
        on_a_follower.send_numbered(50)

        assert max(call.result() for call in calls) - cut_at < 25
        on_a_follower.assert_numbered_answered(50)
        assert f"{address} does not serve" in reason.result()
        for stage in (on_the_leader, on_a_follower, idle):
            assert f"{address} does not serve" in stage.running.wait_for("broker.lost")["cause"]
            assert stage.running.wait_for("worker.ready", 2)["broker"] != address
            assert f'seconds{{node="{address}"}}' in get(stage.running, "/metrics")[1]
        for doctor in doctors:
            lines = doctor.result().stdout.decode().splitlines()
            [odd] = [line for line in lines if line.split()[:2] == ["FAIL", "node"]]
            assert f"{address} takes no request" in odd
        # An election alone moves no worker.
        assert elsewhere.running.events("broker.lost") == []
        assert elsewhere.running.events("broker.blocked") == []


def test_a_frozen_leader_fails_no_request_on_the_other_nodes(nodes):
    """A worker and two clients first publish to the frozen leader, which blocks a channel."""
    bad, good, other = nodes
    with ExitStack() as stack:
        replying, calling = (stack.enter_context(Stage(good)) for _ in range(2))
        worker = replying.worker()
        make_leader(bad, replying.replies, nodes)
        calling.worker()
        make_leader(bad, calling.queue, nodes)

        def client(*urls):
            joined = ",".join(node.url for node in urls)
            made = BlockingFormatterClient(joined, queue=calling.queue, timeout=20)
            return stack.enter_context(made)

        used = [client(other), client(other, bad, good), client(bad, good, other)]
        for each in used:
            each.format(request())
        clients = [*used, client(other), client(other, bad, good)]
        threads = stack.enter_context(ThreadPoolExecutor(len(clients)))
        stack.enter_context(bad.frozen())
        frozen_at = time.monotonic()
        calls = [threads.submit(each.format, request()) for each in clients]
        replying.send_numbered(141)

        worker.wait_for("request.formatted", 141)
        assert time.monotonic() - frozen_at < 20
        replying.assert_numbered_answered(141)
        assert replying.depth(replying.dead) == 0
        if not good.version.startswith("3."):  # where a frozen node holds up every direct reply
            assert [call.result().assembled_context for call in calls] == [context()] * len(calls)
