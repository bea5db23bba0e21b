"""The chaos run's brokers and workers, and what can be done to them."""

import json
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import partial

import pika
import psutil

from harness.base import Broker
from harness.cluster import cut_off, leader_of
from harness.host import eventually
from harness.process import WorkerProcess
from ibex_formatter import config

WORKERS = 3
_DELIVERY_LIMIT = 10
_BAD_NODE_SECONDS = 25  # long enough for workers to leave it
_STUCK_QUEUE, _STUCK_REQUESTS = "chaos.stuck", 30
# The real worker, except that one request gets it killed, as running out of memory would.
_MORTAL = """
import os
from ibex_formatter.cli import main
from ibex_formatter.handler import Handler
handle = Handler.handle
Handler.handle = lambda self, body, *rest: (
    os.kill(os.getpid(), 9) if body == b"poison" else handle(self, body, *rest)
)
main()
"""


class Fleet:
    def __init__(self, brokers: list[Broker], stack: ExitStack) -> None:
        self._brokers = brokers
        self._stack = stack
        self.settings = config.load(config.Settings, amqp_url=",".join(b.url for b in brokers))
        limit = json.dumps({"delivery-limit": _DELIVERY_LIMIT})
        brokers[0].ctl("set_policy", "chaos", r"^ibex\.context\.format", limit)
        self.workers = [self._start(place) for place in range(WORKERS)]
        for worker in self.workers:
            worker.wait_for("worker.ready")

    def faults(self, rolling: bool) -> list[tuple[str, Callable[[], None]]]:
        def worker(place: int, signum: signal.Signals) -> tuple[str, Callable[[], None]]:
            return f"worker {signum.name}", partial(self._replace_worker, place, signum)

        if rolling:
            return [worker(place, signal.SIGTERM) for place in range(WORKERS)]
        on_a_cluster = [
            ("leader cut off", self._cut_leader),
            ("leader frozen", self._freeze_leader),
        ]
        # The first worker is spared, so that its memory can be followed.
        return [
            worker(1, signal.SIGKILL),
            ("leader killed", self._kill_leader),
            worker(2, signal.SIGTERM),
            ("connections closed", self._close_connections),
            *(on_a_cluster if len(self._brokers) > 1 else []),
        ]

    def block_a_log(self) -> None:
        """It stays blocked until that worker has been stopped."""
        self.workers[2].is_read.clear()

    def kill_with_a_request(self, is_dead_letter: Callable[[str], bool]) -> None:
        """Restart workers as they die, as an orchestrator does, until the request is gone."""

        def is_over() -> bool:
            was_dead_letter = is_dead_letter("poison")
            for place, worker in enumerate(self.workers):
                if worker.process.poll() is not None:
                    self.workers[place] = self._start(place)
            return was_dead_letter

        self._send(b"poison", ["poison"])
        eventually(is_over, "the request that kills workers to be dead-lettered", timeout=300)

    def send_to_a_stuck_queue(self, is_dead_letter: Callable[[str], bool]) -> None:
        with self._channel() as channel:
            channel.queue_declare(_STUCK_QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
        self._brokers[0].suspend_queue(_STUCK_QUEUE)
        names = [f"stuck-{number}" for number in range(_STUCK_REQUESTS)]
        self._send(b"{}", names, _STUCK_QUEUE)
        eventually(lambda: all(map(is_dead_letter, names)), "the stuck replies", timeout=120)
        with self._channel() as channel:
            self._brokers[0].suspend_queue(_STUCK_QUEUE, False)
            channel.queue_delete(_STUCK_QUEUE)

    def memory(self) -> list[str]:
        def megabytes(worker: WorkerProcess) -> str:
            try:
                return f"{psutil.Process(worker.process.pid).memory_info().rss / 1e6:.1f}"
            except psutil.NoSuchProcess:
                return "-"

        return list(map(megabytes, self.workers))

    def _start(self, place: int) -> WorkerProcess:
        urls = [broker.url for broker in self._brokers]
        first = place % len(urls)
        settings = {"amqp_url": ",".join(urls[first:] + urls[:first])}
        worker = WorkerProcess(settings, (sys.executable, "-c", _MORTAL, "run"))
        return self._stack.enter_context(worker)

    def _replace_worker(self, place: int, signum: int) -> None:
        self.workers[place].stop(signum)
        self.workers[place] = self._start(place)
        self.workers[place].wait_for("worker.ready")

    def _leader(self) -> Broker:
        is_alone = len(self._brokers) == 1
        return self._brokers[0] if is_alone else leader_of(self.settings.queue, self._brokers)

    def _kill_leader(self) -> None:
        (leader := self._leader()).kill()
        leader.start()

    def _cut_leader(self) -> None:
        with cut_off(self._leader(), self._brokers):
            time.sleep(_BAD_NODE_SECONDS)

    def _freeze_leader(self) -> None:
        with self._leader().frozen():
            time.sleep(_BAD_NODE_SECONDS)

    def _close_connections(self) -> None:
        for broker in self._brokers:
            broker.ctl("close_all_connections", "chaos")

    def _send(self, body: bytes, names: list[str], reply_to: str | None = None) -> None:
        with self._channel() as channel:
            for name in names:
                properties = pika.BasicProperties(correlation_id=name, reply_to=reply_to)
                channel.basic_publish("", self.settings.queue, body, properties)

    @contextmanager
    def _channel(self):
        with pika.BlockingConnection(pika.URLParameters(self._brokers[0].url)) as connection:
            (channel := connection.channel()).confirm_delivery()
            yield channel
