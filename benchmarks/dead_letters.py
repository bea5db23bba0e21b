"""The dlq commands at full size: their memory, and clearing an outage."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pika

from harness.broker import running_broker
from harness.host import eventually
from harness.process import FORMATTER, WorkerProcess, environment
from ibex_formatter.amqp.topology import queue_arguments
from ibex_formatter.config import Settings, load

SETTINGS = load(Settings)
EXPIRED = pika.BasicProperties(delivery_mode=2, expiration="0", correlation_id="c" * 32)


def open_channel(broker):
    channel = pika.BlockingConnection(pika.URLParameters(f"{broker.url}?heartbeat=0")).channel()
    for queue, arguments in queue_arguments(SETTINGS).items():
        channel.queue_declare(queue, durable=True, arguments=arguments)
    return channel


def depth(channel):
    return channel.queue_declare(SETTINGS.dead_queue, passive=True).method.message_count


def expire(channel, count, size):
    for _ in range(count):
        channel.basic_publish("", SETTINGS.queue, os.urandom(size), EXPIRED)


def dlq(broker, *arguments):
    """Run a command, and print its time and peak memory."""
    started = time.monotonic()
    variables = environment({"amqp_url": broker.url})
    process = subprocess.Popen(
        [*FORMATTER, "dlq", *arguments], env=variables, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"dlq {' '.join(arguments)}: {time.monotonic() - started:.0f} s, {peak / 1e6:.0f} MB")


def memory(broker):
    channel = open_channel(broker)
    for size in (8_000_000, 100_000, 4_000):
        count = 320_000_000 // size
        expire(channel, count, size)
        eventually(lambda count=count: depth(channel) == count, "the letters", timeout=600)
        dlq(broker, "list")
        assert depth(channel) == count
        channel.queue_purge(SETTINGS.dead_queue)


def outage(broker):
    """Fill both queues to their shipped limits with expired requests, then clear them."""
    for policy in json.loads(Path("deploy/definitions.json").read_text())["policies"]:
        definition = json.dumps(policy["definition"])
        broker.ctl("set_policy", policy["name"], policy["pattern"], definition)
    channel, confirming = open_channel(broker), open_channel(broker)
    confirming.confirm_delivery()

    def is_accepted():
        try:
            expire(confirming, 1, 2)
        except pika.exceptions.NackError:
            return False
        return True

    kept = {"x-ibex-reason": "internal_error", "x-ibex-dead-at": int(time.time())}
    names = list(map(str, range(100)))
    for name in names:
        letter = pika.BasicProperties(correlation_id=name, headers=kept)
        confirming.basic_publish("", SETTINGS.dead_queue, b"{}", letter)
    while depth(channel) * 16_000 < 2**30 or is_accepted():
        expire(channel, 500, 16_000)
        time.sleep(0 if is_accepted() else 1)  # the broker is still moving them to the dead queue
    print(f"every publish is refused, with {depth(channel):,} dead letters")
    with WorkerProcess({"amqp_url": broker.url}):
        dlq(broker, "purge", "--yes", "--reason", "expired")
        purged = time.monotonic()
        eventually(is_accepted, "a request to be accepted", timeout=600)
        print(f"requests are accepted {time.monotonic() - purged:.0f} s later")
    first = [channel.basic_get(SETTINGS.dead_queue)[1].correlation_id for _ in names]
    print(f"the other letters are first, and in order: {first == names}")


def main() -> None:
    runs = {"memory": memory, "outage": outage}
    parser = argparse.ArgumentParser("scripts/benchmark dead_letters", description=__doc__)
    parser.add_argument("run", choices=runs)
    chosen = runs[parser.parse_args().run]
    with running_broker() as broker:
        chosen(broker)
