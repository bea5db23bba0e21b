import json
import re
import subprocess
from datetime import UTC, datetime, timedelta

import pika
import pytest

from harness.host import eventually
from harness.process import FORMATTER, environment
from ibex_formatter.wire.correlation import new_correlation_id
from tests.integration.cli.letters import ids, listed, plant, started, under_a_delivery_limit
from tests.support.stage import CONTENT, request

WEEK = 7 * 24 * 60 * 60


def bury(stage, count):
    worker = stage.worker()
    stage.send_numbered(count, reply_to="nowhere")
    worker.wait_for("request.dead_lettered", count)
    return worker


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


def test_under_a_delivery_limit_no_command_loses_or_reorders_a_letter(stage):
    names = under_a_delivery_limit(stage, 40)
    for action in [["replay"], ["purge", "--yes"]] * 3:
        assert ids(stage) == names
        assert stage.command("dlq", *action, names.pop(7)).returncode == 0
    letters = stage.receive(34, stage.dead)
    assert [letter.id for letter in letters] == names
    assert {(letter.reason, letter.properties.headers["mine"]) for letter in letters} == {
        ("reply_rejected", "kept")
    }
    assert stage.depth(stage.dead) == 0


def test_a_letter_that_was_listed_is_deleted_on_time(stage):
    stage.declare_topology()
    plant(stage, ["old"], age=WEEK - 6)
    plant(stage, ["new"], age=3600)
    assert ids(stage) == ["old", "new"]
    stage.wait_for_depth(stage.dead, 1)
    [new] = listed(stage)
    assert 3600 <= new["age_seconds"] < 4200
    life = int(stage.receive(1, stage.dead)[0].properties.expiration) / 1000
    assert WEEK - 4200 < life <= WEEK - 3600


def test_a_replay_has_neither_our_expiration_nor_the_brokers_counts(stage):
    stage.declare_topology()
    stage.send(request(), expiration="0", user_id="guest", headers={"x-acquired-count": 3})
    stage.wait_for_depth(stage.dead, 1)
    assert listed(stage)[0]["reason"] == listed(stage)[0]["reason"] == "expired"
    assert stage.command("dlq", "replay", "--reason", "expired").returncode == 0
    replayed = stage.receive(1, stage.queue)[0].properties
    assert replayed.expiration is None
    assert replayed.headers.get("x-acquired-count") != 3
    assert not {"x-ibex-reason", "x-ibex-copy", "x-original-expiration"} & replayed.headers.keys()


def test_on_an_operators_own_queue_it_says_that_it_cannot_know_the_time_limit(stage):
    stage.channel.queue_declare(stage.dead, durable=True, arguments={"x-queue-type": "quorum"})
    plant(stage, ["a"], age=2 * WEEK)
    assert b"--keep-days" in stage.command("dlq", "list").stderr
    assert ids(stage, "--keep-days", 21) == ["a"]
    assert WEEK - 600 < int(stage.receive(1, stage.dead)[0].properties.expiration) / 1000 <= WEEK


def test_where_it_cannot_publish_it_says_so_and_still_lists_and_purges(stage):
    stage.declare_topology()
    plant(stage, "abc")
    done = stage.command("dlq", "list", amqp_url=stage.user(write="^$"))
    assert re.search(b"no write permission.*delivery limit.*\n3 dead letters", done.stderr)
    with stage.alarm():
        assert re.search(b"alarm.*\ndeleted 1 ", stage.command("dlq", "purge", "-y", "b").stderr)
        assert stage.command("dlq", "replay").returncode == 3
    assert ids(stage) == ["a", "c"]


def test_ids_and_reasons_choose_the_letters(stage):
    stage.declare_topology()
    plant(stage, "abc")
    plant(stage, "de", reason="maxlen")
    assert stage.command("dlq", "list").stderr == b"5 dead letters: 3 reply_rejected, 2 maxlen\n"
    assert ids(stage, "--reason", "maxlen") == ["d", "e"]
    assert ids(stage, "a", "e", "--reason", "reply_rejected") == ["a"]
    asked = stage.command("dlq", "purge", "--reason", "maxlen", stdin=b"y\n")
    assert b"Delete 2 dead letters" in asked.stderr
    missed = stage.command("dlq", "purge", "-y", "b", "z")
    assert (missed.returncode, missed.stderr) == (1, b"deleted 1 dead letter\nnot found: z\n")
    assert ids(stage) == ["a", "c"]


def test_a_request_id_chooses_each_call_that_was_made_with_it(stage):
    stage.declare_topology()
    others = [new_correlation_id("turn-70"), "turn-7.1"]
    plant(stage, [new_correlation_id("turn-7"), new_correlation_id("turn-7"), *others])
    done = stage.command("dlq", "purge", "-y", "turn-7")
    assert (done.returncode, ids(stage)) == (0, others)


def test_replay_leaves_a_letter_whose_reply_queue_is_gone(stage):
    stage.declare_topology()
    gone = stage.channel.connection.channel()
    gone.basic_consume("amq.rabbitmq.reply-to", print, auto_ack=True)
    direct = pika.BasicProperties(reply_to="amq.rabbitmq.reply-to", expiration="0")
    gone.basic_publish("", stage.queue, b"{}", direct)
    gone.close()
    exclusive = stage.channel.queue_declare("", exclusive=True).method.queue
    for reply_to in ("nowhere", exclusive):
        stage.send(request(), reply_to=reply_to, expiration="0")
    stage.wait_for_depth(stage.dead, 3)
    done = stage.command("dlq", "replay", "--expired")
    assert done.returncode == 1
    assert done.stderr.startswith(b"replayed 1 dead letter; left 2 whose reply queue does not")
    assert stage.receive(1, stage.queue)[0].properties.reply_to == exclusive


def test_replay_does_not_take_a_refused_lookup_for_a_queue_that_exists(stage):
    # RabbitMQ 4.2.5 lets anyone declare passively. It refuses an active declare just as later
    # versions refuse a passive one, so the command is made to send that.
    active = """
from ibex_formatter.dead_letters.session import DlqSession
real = DlqSession.declare
DlqSession.declare = lambda self, queue, passive=False, **options: real(self, queue, **options)
"""
    bury(stage, 1)
    own = f"^{re.escape(stage.dead)}$"
    url = stage.user(configure=own, write=r"^amq\.default$", read=own)
    with started(stage, active, "replay", amqp_url=url) as replay:
        assert b"0 dead letters; left 1 whose reply queue this user may not" in replay.stderr.read()
    assert replay.returncode == 1
    with started(stage, active, "replay", "--reply-to", stage.replies, amqp_url=url) as replay:
        assert replay.stderr.read() == b"replayed 1 dead letter\n"
    assert stage.receive(1)[0].id == "0"


def test_a_callers_own_death_headers_change_neither_reason_nor_age(stage):
    def death(queue, **offset):
        when = datetime.now(UTC) + timedelta(**offset)
        return {"x-death": [{"queue": queue, "reason": "rejected", "time": when, "count": 1}]}

    worker = stage.worker()
    for headers in (death("their.retries", seconds=30), death(stage.queue, days=30)):
        stage.send(request(), reply_to="nowhere", headers=headers)
    worker.wait_for("request.dead_lettered", 2)
    worker.stop()
    forged = {"x-ibex-reason": "forged", "x-ibex-dead-at": 2**40}
    stage.send(request(), expiration="0", headers=forged)
    stage.wait_for_depth(stage.dead, 3)
    plant(stage, ["old"], age=3600, headers=death("their.retries"))
    for _originals_then_copies in range(2):
        letters = listed(stage)
        reasons = [letter["reason"] for letter in letters]
        assert reasons == ["reply_unroutable", "reply_unroutable", "expired", "reply_rejected"]
        assert letters[-1]["age_seconds"] >= 3600


def test_metadata_chooses_one_persons_letters(stage):
    stage.declare_topology()
    people = {
        "a": {"user": "ann", "tenant": 1},
        "b": {"user": "ann", "tenant": 2},
        "c": {"user": "anna", "tenant": 1},
        "d": {"user": "x=y", "paid": True},
        "e": {"user": ["ann"]},
        "f": None,
    }
    for name, metadata in people.items():
        plant(stage, name, body=request(metadata=metadata))
    assert ids(stage, "--metadata", "user=ann", "--metadata", "tenant=1") == ["a"]
    either = ["--metadata=user=anna", "--metadata=user=x=y"]
    assert ids(stage, *either) == ["c", "d"]
    assert stage.command("dlq", "replay", "--metadata=paid=true").returncode == 0
    plant(stage, "g", body=b'{"metadata": {"user": "ann"')
    assert stage.command("dlq", "purge", "-y", "--metadata=user=ann").stderr == (
        b"deleted 2 dead letters\nwarning: --metadata skipped 1 whose body cannot be read\n"
    )
    assert ids(stage) == list("cefg")


@pytest.mark.parametrize("pair", ["user=", "=ann", "user", ""])
def test_a_lookup_that_found_nobody_is_refused(stage, pair):
    done = stage.command("dlq", "purge", "--yes", "--metadata", pair)
    assert (done.returncode, b"KEY=VALUE" in done.stderr) == (2, True)


@pytest.mark.parametrize("action", [["list"], ["replay"], ["purge", "--yes"]])
def test_an_empty_id_is_refused(stage, action):
    stage.declare_topology()
    stage.send(b"{}", queue=stage.dead)  # it has no id
    for given in ([""], ["a", " "]):
        done = stage.command("dlq", *action, *given)
        assert (done.returncode, b"must not be empty" in done.stderr) == (2, True)
    assert stage.depth(stage.dead) == 1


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
    refused = stage.command("dlq", "replay", "--reply-to", stage.dead)
    assert refused.stderr == b"replayed 51 dead letters\n"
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
    assert stage.command("dlq", "replay", "--reply-to", stage.replies).returncode == 3
    stage.wait_for_depth(stage.dead, 1)


def test_purge_asks_first(stage):
    bury(stage, 2)
    assert stage.command("dlq", "purge", stdin=b"n\n").returncode == 1
    assert b"--yes" in stage.command("dlq", "purge").stderr
    assert stage.depth(stage.dead) == 2
    assert b"deleted 2 dead letters" in stage.command("dlq", "purge", stdin=b"y\n").stderr
    assert b"deleted 0" in stage.command("dlq", "purge", "--yes", "--all").stderr


def test_purging_every_letter_unasked_needs_all_and_no_selection(stage):
    stage.declare_topology()
    plant(stage, "ab")
    for arguments in ([], ["--keep-days", "7"], ["--all", "a"], ["--all", "--reason", "expired"]):
        refused = stage.command("dlq", "purge", "--yes", *arguments)
        assert (refused.returncode, b"--all" in refused.stderr) == (2, True)
    assert stage.command("dlq", "purge", "--all", stdin=b"n\n").returncode == 1
    assert ids(stage) == ["a", "b"]
    assert stage.command("dlq", "purge", "--yes", "--all").returncode == 0
    assert ids(stage) == []


@pytest.mark.parametrize("action", ["list", "replay", "purge"])
def test_a_missing_queue_is_one_line(stage, action):
    done = stage.command("dlq", action)
    assert (done.returncode, done.stderr.count(b"\n")) == (3, 1)
    assert f"{stage.dead} does not exist" in done.stderr.decode()
