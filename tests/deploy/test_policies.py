"""What docs/existing-broker.md says of policies that lose dead letters."""

from harness.host import eventually
from tests.support.stage import request


def test_with_drop_head_new_letters_push_out_the_oldest(stage):
    stage.policy(stage.dead, **{"max-length": 2, "overflow": "drop-head"})
    stage.declare_topology()
    stage.send(request(), queue=stage.dead, correlation_id="worth replaying")
    stage.send_numbered(20, queue=stage.dead)
    assert stage.receive(1, stage.dead)[0].id != "worth replaying"


def test_expires_deletes_the_dead_queue_with_its_letters(stage):
    stage.declare_topology()
    stage.send(request(), queue=stage.dead)
    stage.policy(stage.dead, expires=100)
    eventually(lambda: stage.dead not in stage.broker.ctl("list_queues", "name"), "its deletion")
