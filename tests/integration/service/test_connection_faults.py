"""The broker or the network fails."""

import signal

import pytest

from ibex_formatter.client import BlockingFormatterClient
from tests.support.faults import PAUSES_MIDWAY, impatient, patched
from tests.support.stage import PASSWORD, Stage, get, request


def close_connections(broker):
    broker.close_connections()


def restart(broker):
    broker.stop()
    broker.start()


def kill_and_restart(broker):
    broker.save_new_queues()
    broker.kill()
    broker.start()


@pytest.mark.parametrize("fault", [close_connections, restart, kill_and_restart])
def test_every_request_is_answered_across_a_broker_fault(stage, fault):
    stage.declare_topology()
    stage.send_numbered(300)
    worker = stage.worker(command=PAUSES_MIDWAY)
    worker.wait_for("test.paused")
    fault(stage.broker)
    worker.process.send_signal(signal.SIGUSR1)
    worker.wait_for("worker.ready", 2)
    stage.reconnect()
    stage.assert_numbered_answered(300)
    assert any(line.get("redelivered") for line in worker.events("request.formatted"))
    assert stage.depth(stage.dead) == 0


def test_a_confirmed_reply_survives_a_broker_kill_in_either_queue_type(broker):
    with Stage(broker) as quorum, Stage(broker) as classic:
        for stage, queue_type in [(quorum, "quorum"), (classic, "classic")]:
            worker = stage.worker(queue_type=queue_type)
            stage.send_numbered(20)
            worker.wait_for("request.formatted", 20)
            stage.assert_all_settled(worker)
        kill_and_restart(broker)
        for stage in (quorum, classic):
            stage.reconnect()
            stage.assert_numbered_answered(20)
        # See the request queue work again before it is deleted. Deleting it as it recovers can
        # crash RabbitMQ's dead-letter supervisor, and then no later test can declare its queues.
        quorum.worker()
        assert quorum.ask(request()).json["status"] == "ok"


def test_a_silent_network_is_noticed_within_30_seconds(stage, proxy):
    proxy.listen()
    worker = stage.worker(amqp_url=proxy.url)
    proxy.silence()
    stage.send_numbered(5)
    worker.wait_for("broker.lost", timeout=30)
    stage.assert_numbered_answered(5)


def test_a_peer_that_accepts_and_says_nothing_is_given_up_on(stage, proxy):
    proxy.listen()
    worker = stage.worker(command=impatient(connect=2), amqp_url=proxy.url)
    proxy.answer_new_connections(False)
    stage.broker.close_connections()
    assert "did not answer" in worker.wait_for("broker.unreachable")["cause"]
    proxy.answer_new_connections(True)
    stage.reconnect()
    assert stage.ask(request()).json["status"] == "ok"


def test_a_queue_that_does_not_answer_a_new_consumer_is_asked_again(stage):
    stage.declare_topology()
    stage.send_numbered(3)
    stage.broker.suspend_queue(stage.queue)
    try:
        worker = stage.worker(command=impatient(answer=1), ready=False)
        assert f"does not serve {stage.queue}" in worker.wait_for("broker.lost")["cause"]
    finally:
        stage.broker.suspend_queue(stage.queue, False)
    stage.assert_numbered_answered(3)


def test_a_queue_that_goes_silent_is_named_and_left(stage):
    worker = stage.worker(command=impatient(ask=0.2))
    with stage.stuck(stage.queue):
        cause = worker.wait_for("broker.lost")["cause"]
        assert f"127.0.0.1:{stage.broker.port} does not serve {stage.queue}" in cause
        assert get(worker, "/readyz")[0] == 503
    assert stage.ask(request()).json["status"] == "ok"


def test_a_bug_in_the_probe_is_not_taken_for_a_silent_node(stage):
    broken = patched("import ibex_formatter.service.node_watch as watch; del watch._CONSUMER_TAG")
    worker = stage.worker(command=impatient(broken, ask=0.05))
    assert "NameError" in worker.wait_for("session.failed")["exception"]
    assert worker.events("broker.lost") == []


def test_with_no_broker_at_start_it_waits_with_backoff_and_is_not_ready(stage, proxy):
    worker = stage.worker(amqp_url=proxy.url, ready=False)
    fourth = worker.wait_for("broker.unreachable", 4)
    assert worker.wait_for("broker.unreachable")["retry_in_s"] < fourth["retry_in_s"] <= 5
    status, reason = get(worker, "/readyz")
    assert status == 503
    assert f"cannot reach the broker at 127.0.0.1:{proxy.port}" in reason
    assert get(worker, "/healthz")[0] == 200
    proxy.listen()
    worker.wait_for("worker.ready")
    assert get(worker, "/readyz") == (200, "ready\n")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [(":guest@", f":{PASSWORD}@", "password"), ("/?", "/nowhere?", "vhost")],
)
def test_wrong_credentials_at_start_exit_with_one_line(stage, right, wrong, cause):
    url = f"{stage.broker.url}?".replace(right, wrong)
    worker = stage.worker(amqp_url=url, ready=False, log_level="info")
    assert worker.wait() == 3
    _starting, line = worker.lines
    assert cause in line
    assert stage.worker(amqp_url=url, ready=False).wait() == 3  # leaks nothing at debug level


def test_credentials_refused_later_are_retried(stage):
    worker = stage.worker(amqp_url=stage.user())
    stage.broker.change_password(stage.queue, "another")
    stage.broker.close_connections()
    assert "password" in worker.wait_for("broker.unreachable")["cause"]
    stage.broker.change_password(stage.queue, PASSWORD)
    stage.reconnect()
    assert stage.ask(request()).json["status"] == "ok"


def test_several_urls_fail_over(stage, proxy, tmp_path):
    (tmp_path / "url").write_text(f"{proxy.url},{stage.broker.url}\n")
    with proxy:
        proxy.listen()
        worker = stage.worker(amqp_url="", amqp_url_file=tmp_path / "url")
    assert worker.wait_for("worker.ready", 1)["broker"].endswith(f":{proxy.port}")
    assert worker.wait_for("worker.ready", 2)["broker"].endswith(f":{stage.broker.port}")
    assert stage.ask(request()).json["status"] == "ok"
    stage.worker(amqp_url=f"{proxy.url},{stage.broker.url}")


def test_a_rotated_password_is_read_from_its_file_by_worker_and_client(
    stage, tmp_path, monkeypatch
):
    (file := tmp_path / "url").write_text(url := stage.user())
    worker = stage.worker(amqp_url="", amqp_url_file=file)
    monkeypatch.setenv("IBEX_CONTEXT_FORMATTER_AMQP_URL_FILE", str(file))
    with BlockingFormatterClient(queue=stage.queue, timeout=60) as client:
        client.format(request())
        stage.broker.change_password(stage.queue, "another")
        file.unlink()
        stage.broker.close_connections()
        assert "AMQP_URL_FILE: cannot be read" in worker.wait_for("broker.unreachable")["cause"]
        file.write_text(url.replace(PASSWORD, "another"))
        assert client.format(request()).status == "ok"
