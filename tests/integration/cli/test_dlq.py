import json
import subprocess

import pytest

from harness.host import eventually
from harness.process import FORMATTER, environment
from tests.support.stage import CONTENT, request


def bury(stage, count):
    worker = stage.worker()
    stage.send_numbered(count, reply_to="nowhere")
    worker.wait_for("request.dead_lettered", count)
    return worker


def listed(stage, *options):
    done = stage.command("dlq", "list", "--json", *options)
    assert (done.returncode, done.stderr) == (0, b"")
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_list_shows_bodies_only_when_asked(stage):
    bury(stage, 1).stop()
    stage.send(b"\xff\x1b", correlation_id=b"\xfe\x1b", expiration="0")
    stage.wait_for_depth(stage.dead, 2)
    ours, expired = listed(stage)
    assert 0 <= ours.pop("age_seconds") < 600
    assert ours == {
        "correlation_id": "0",
        "reason": "reply_unroutable",
        "size_bytes": len(json.dumps(request())),
        "reply_to": "nowhere",
    }
    assert (expired["correlation_id"], expired["reason"]) == (r"\xfe\x1b", "expired")
    ours, expired = listed(stage, "--bodies")
    assert (json.loads(ours["body"]), expired["body_base64"]) == (request(), "/xs=")

    table = stage.command("dlq", "list").stdout.decode()
    assert table.splitlines()[1].split()[:2] == ["0", "reply_unroutable"]
    assert CONTENT not in table
    assert r"\xff\x1b" in stage.command("dlq", "list", "--bodies").stdout.decode()


def test_listing_50_times_loses_nothing(stage):
    bury(stage, 3)
    for _ in range(50):
        assert sorted(letter["correlation_id"] for letter in listed(stage)) == ["0", "1", "2"]


def test_replay_by_id_then_all_then_expired(stage):
    bury(stage, 3).stop()
    stage.send(request(3), correlation_id="3", expiration="0", reply_to="nowhere")
    stage.wait_for_depth(stage.dead, 4)
    stage.worker()
    replay = ["dlq", "replay", "--reply-to", stage.replies]

    by_id = stage.command(*replay, "1", "absent")
    assert (by_id.returncode, b"not replayed: absent" in by_id.stderr) == (1, True)
    assert stage.receive(1)[0].id == "1"
    assert b"left 1 expired" in stage.command(*replay).stderr
    assert {reply.id for reply in stage.receive(2)} == {"0", "2"}
    assert stage.command(*replay, "--expired").returncode == 0
    assert stage.receive(1)[0].id == "3"
    assert listed(stage) == []


def test_a_replay_whose_requests_fail_again_still_ends(stage):
    worker = bury(stage, 50)
    stage.send(request(), correlation_id="urgent", priority=9, reply_to="nowhere")
    worker.wait_for("request.dead_lettered", 51)
    assert stage.command("dlq", "replay").stderr == b"replayed 51 dead letters\n"
    worker.wait_for("request.dead_lettered", 102)
    assert (
        len({line["correlation_id"] for line in worker.events("request.dead_lettered")[51:]}) == 51
    )
    assert len(listed(stage)) == 51


def test_a_killed_replay_loses_nothing(stage):
    worker = bury(stage, 400)
    replay = ["dlq", "replay", "--reply-to", stage.replies]
    with subprocess.Popen([*FORMATTER, *replay], env=environment(stage.settings)) as replaying:
        worker.wait_for("request.formatted", 5)
        replaying.kill()
    assert replaying.returncode == -9
    eventually(lambda: stage.command(*replay) and stage.depth(stage.replies) >= 400, "the rest")
    stage.assert_numbered_answered(400)


def test_replay_keeps_a_letter_that_the_request_queue_cannot_take(stage):
    bury(stage, 1).stop()
    stage.channel.queue_delete(stage.queue)
    assert stage.command("dlq", "replay").returncode == 3
    stage.wait_for_depth(stage.dead, 1)


def test_purge_asks_first(stage):
    bury(stage, 2)
    assert stage.command("dlq", "purge", stdin=b"n\n").returncode == 1
    assert b"--yes" in stage.command("dlq", "purge").stderr
    assert stage.depth(stage.dead) == 2
    assert b"deleted 2 dead letters" in stage.command("dlq", "purge", stdin=b"y\n").stderr
    assert b"deleted 0" in stage.command("dlq", "purge", "--yes").stderr


@pytest.mark.parametrize("action", ["list", "replay", "purge"])
def test_a_missing_queue_is_one_line(stage, action):
    done = stage.command("dlq", action)
    assert (done.returncode, done.stderr.count(b"\n")) == (3, 1)
    assert f"{stage.dead} does not exist" in done.stderr.decode()
