"""The dlq commands beside each other, under signals, and on a full queue."""

import json
import signal
from pathlib import Path

import pika
import pytest

from harness.host import eventually
from tests.integration.cli.letters import ids, paused, plant, started, under_a_delivery_limit
from tests.support.stage import request


def declare(stage, queue_type):
    stage.settings["queue_type"] = queue_type
    stage.declare_topology()


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_every_command_refuses_while_another_holds_letters(stage, queue_type):
    declare(stage, queue_type)
    plant(stage, "abc")
    others = ["list", "replay", "purge", "purge --yes --all", "purge --yes a"]
    with paused(stage, "list", at=1) as holder:
        for other in others:
            done = stage.command("dlq", *other.split())
            assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
            assert b"another dlq command" in done.stderr
    assert (holder.returncode, ids(stage)) == (0, list("abc"))


def test_of_two_commands_that_begin_together_the_second_refuses(stage):
    saw_no_consumer = """
from ibex_formatter.dead_letters.queue import DeadQueue
async def check_unused(self): ...
DeadQueue.check_unused = check_unused
"""
    stage.declare_topology()
    plant(stage, "abc")
    with paused(stage, "list", at=1):
        stage.wait_for_depth(stage.dead, 1)
        with started(stage, saw_no_consumer, "purge", "--yes", "a") as second:
            assert b"another dlq command" in second.stderr.read()
        stage.wait_for_depth(stage.dead, 1)
    assert (second.returncode, ids(stage)) == (1, list("abc"))


def test_a_purge_that_another_command_interrupts_says_what_it_deleted(stage):
    joined_after_the_purge = """
from aiormq import Channel
real = Channel.queue_purge
async def queue_purge(self, queue):
    purged = await real(self, queue)
    await self.basic_consume(queue, print)
    return purged
Channel.queue_purge = queue_purge
"""
    stage.declare_topology()
    plant(stage, "abc")
    with started(stage, joined_after_the_purge, "purge", "--yes", "--all") as purge:
        assert b"deleted 3, but another dlq command" in purge.stderr.read()
    assert (purge.returncode, ids(stage)) == (1, [])


def test_a_replayed_letter_stays_gone_when_the_others_cannot_be_copied(stage):
    copies_go_unconfirmed = """
import asyncio
from ibex_formatter.dead_letters import borrowing, session
borrowing.publish = lambda *arguments: asyncio.Event().wait()
session._CONFIRM_SECONDS = 2
"""
    stage.declare_topology()
    plant(stage, "abc")
    with started(stage, copies_go_unconfirmed, "replay", "a") as replay:
        assert b"the broker has confirmed nothing" in replay.stderr.read()
    assert (stage.depth(stage.queue), ids(stage)) == (1, list("bc"))


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_leaves_each_letter_once(stage, signum):
    names = under_a_delivery_limit(stage, 30)
    with paused(stage, "list", at=20) as listing:
        listing.send_signal(signum)
        assert b"putting the letters back" in listing.stderr.readline()
        listing.stdin.close()
        assert listing.stderr.read().startswith(b"interrupted; the letters that stay are back")
    assert (listing.returncode, stage.depth(stage.dead)) == (128 + signum, 30)
    assert [letter.id for letter in stage.receive(30, stage.dead)] == names


def test_an_interrupted_replay_stops_and_says_how_far_it_got(stage):
    stage.declare_topology()
    plant(stage, "abcde")
    with paused(stage, "replay", at=1, module="replay") as replay:
        replay.send_signal(signal.SIGINT)
        replay.stderr.readline()
        replay.stdin.close()
        assert replay.stderr.readline() == b"replayed 2 dead letters\n"
    assert (replay.returncode, stage.depth(stage.queue), ids(stage)) == (130, 2, list("cde"))


def test_a_second_signal_stops_at_once(stage):
    stage.declare_topology()
    plant(stage, "abc")
    with paused(stage, "list", at=2) as listing:
        listing.send_signal(signal.SIGINT)
        listing.stderr.readline()
        listing.send_signal(signal.SIGINT)
        assert listing.wait(30) == 130
    assert ids(stage) == list("abc")


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_the_next_command_drops_the_copies_that_killed_ones_left(stage, queue_type):
    declare(stage, queue_type)
    plant(stage, names := ["twin", "twin", *map(str, range(60))])  # twins are not copies
    stage.send(request(), correlation_id="expired", expiration="0")
    stage.wait_for_depth(stage.dead, 63)
    plant(stage, ["last"])
    for _ in range(2):
        with paused(stage, "list", at=63) as listing:
            stage.wait_for_depth(stage.dead, 63)
            listing.kill()
        stage.wait_for_depth(stage.dead, 64 + 63)
    assert stage.command("dlq", "purge", "-y", "0").stderr == b"deleted 1 dead letter\n"
    names.remove("0")
    assert stage.depth(stage.dead) == 63
    assert ids(stage) == [*names, "expired", "last"]


def test_a_letter_that_arrives_meanwhile_ends_up_last(stage):
    names = under_a_delivery_limit(stage, 30)
    with paused(stage, "list", at=20) as listing:
        plant(stage, ["new"])
    assert (listing.returncode, ids(stage)) == (0, [*names, "new"])


def test_more_letters_than_one_consumer_can_hold_keep_their_order(stage):
    stage.declare_topology()
    plant(stage, names := list(map(str, range(30))))
    small = "from ibex_formatter.dead_letters import queue; queue._MAX_PREFETCH = 7"
    with started(stage, small, "purge", "--yes", "0", "8") as purge:
        pass
    assert (purge.returncode, ids(stage)) == (0, names[1:8] + names[9:])


@pytest.mark.parametrize("queue_type", ["quorum", "classic"])
def test_a_queue_over_its_length_limit_keeps_each_letter_once_and_in_order(stage, queue_type):
    declare(stage, queue_type)
    plant(stage, names := list(map(str, range(250))))
    stage.policy(stage.dead, overflow="reject-publish")  # first, or the broker trims the queue
    stage.policy(stage.dead, **{"max-length": 3, "overflow": "reject-publish"})
    done = stage.command("dlq", "purge", "--yes", "0", "7")
    assert (done.returncode, b"is full" in done.stderr) == (0, True)
    stage.wait_for_depth(stage.dead, 248)
    assert [letter.id for letter in stage.receive(248, stage.dead)] == names[1:7] + names[8:]


def is_refused(stage, body, **fields):
    try:
        stage.send(body, **fields)
    except pika.exceptions.NackError:
        return True
    return False


def test_purging_the_expired_letters_ends_an_outage_and_keeps_the_others(stage):
    # The broker retries a refused dead letter after 3 minutes. A queue reads this as it starts.
    retry = "application:set_env(rabbit, dead_letter_worker_publisher_confirm_timeout, {})."
    stage.broker.evaluate(retry.format(500))
    try:
        stage.declare_topology()
        stage.send(request(), expiration="0")
        stage.wait_for_depth(stage.dead, 1)
    finally:
        stage.broker.evaluate(retry.format(180_000))
    policies = json.loads(Path("deploy/definitions.json").read_text())["policies"]
    shipped = {policy["name"]: policy["definition"] for policy in policies}
    for queue, name in {stage.queue: "ibex-requests", stage.dead: "ibex-dead-letters"}.items():
        stage.policy(queue, **shipped[name] | {"max-length-bytes": 100_000})

    plant(stage, "abc")
    large = request(directive="x" * 2000)
    eventually(lambda: is_refused(stage, large, expiration="0"), "both queues to fill")
    stage.worker()
    assert is_refused(stage, request())
    doctor = stage.command("doctor")
    assert (doctor.returncode, b"dlq purge --yes --reason expired" in doctor.stdout) == (1, True)

    assert stage.command("dlq", "purge", "--yes", "--reason", "expired").returncode == 0
    eventually(lambda: not is_refused(stage, request()), "a request to be accepted")
    assert stage.receive(1)[0].json["status"] == "ok"
    kept = stage.command("dlq", "list", "--json", "--reason", "reply_rejected").stdout
    assert [json.loads(line)["correlation_id"] for line in kept.splitlines()] == list("abc")
