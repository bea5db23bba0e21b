"""The queues and permissions are not what the worker expects."""

from tests.support.stage import frozen, get, request


def test_a_deleted_request_queue_is_declared_again(stage):
    worker = stage.worker()
    stage.channel.queue_delete(stage.queue)
    worker.wait_for("worker.ready", 2)
    assert stage.ask(request()).json["status"] == "ok"


def test_a_queue_recreated_with_other_arguments_is_reported_loudly(stage):
    worker = stage.worker()
    with frozen(worker):
        stage.channel.queue_delete(stage.queue)
        stage.channel.queue_declare(stage.queue, durable=True)
    line = worker.wait_for("broker.unusable")
    assert line["level"] == "error"
    assert f"{stage.queue} exists with other arguments" in line["cause"]
    assert get(worker, "/readyz")[0] == 503
    stage.channel.queue_delete(stage.queue)
    worker.wait_for("worker.ready", 2)
    assert stage.ask(request()).json["status"] == "ok"


def test_deleted_reply_and_dead_letter_queues_are_declared_again(stage):
    worker = stage.worker()
    stage.channel.queue_delete(stage.replies)
    stage.send_numbered(3)
    worker.wait_for("request.formatted", 3)
    stage.assert_numbered_answered(3)

    stage.channel.queue_delete(stage.dead)
    stage.send(request(), reply_to="nowhere")
    worker.wait_for("request.dead_lettered")
    assert stage.receive(1, stage.dead)[0].reason == "reply_unroutable"


def test_with_declare_off_it_waits_for_the_operators_queues(stage):
    own = stage.queue.replace(".", r"\.")
    url = stage.user(configure="^$", write=r"^amq\.default$", read=f"^{own}")
    worker = stage.worker(amqp_url=url, declare=False, ready=False)
    assert stage.dead in worker.wait_for("broker.unusable")["cause"]
    for queue in (stage.dead, stage.replies, stage.queue):
        stage.channel.queue_declare(queue, durable=True, arguments={"x-max-length": 9})
    assert stage.ask(request()).json["status"] == "ok"


def test_without_write_permission_it_says_so_and_takes_no_request(stage):
    stage.declare_topology()
    stage.send_numbered(3)
    worker = stage.worker(amqp_url=stage.user(write="^$"), declare=False, ready=False)
    line = worker.wait_for("broker.unusable", 4)
    assert "no write permission" in line["cause"]
    assert line["retry_in_s"] >= 0.8
    assert get(worker, "/readyz")[0] == 503
    stage.permit()
    stage.assert_numbered_answered(3)
    assert not any(line.get("redelivered") for line in worker.events("request.formatted"))


def test_write_permission_withdrawn_while_running_loses_nothing(stage):
    worker = stage.worker(amqp_url=stage.user())
    with frozen(worker):
        stage.permit(write="^$")
        stage.send_numbered(3)
    worker.wait_for("broker.unusable", 2)
    stage.permit()
    stage.assert_numbered_answered(3)
    assert stage.depth(stage.dead) == 0
