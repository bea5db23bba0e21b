"""One test's own queues and workers, seen through pika: a client that shares no code with ours.

Every worker runs at debug level, and the test fails if its output holds a secret or is not JSON.
"""

import http.client
import json
import signal
import sys
import uuid
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import pika

from harness.host import eventually, free_port
from harness.process import FORMATTER, WorkerProcess, environment
from harness.warm import run_warm
from ibex_formatter.amqp.topology import queue_arguments
from ibex_formatter.config import Settings, load

NONCE = "secret-nonce-5ec2e7"
CONTENT = "secret-content-c0ffee"
METADATA = "secret-metadata-facade"
PASSWORD = "secret-password-decade"


def request(number=0, **fields):
    turn = {"role": "user", "content": f"{CONTENT} {number}"}
    return {"recent_messages": [turn], "metadata": {"tag": METADATA}} | fields


def context(number=0):
    return f"user: {CONTENT} {number}"


@dataclass
class Received:
    properties: pika.BasicProperties
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def id(self):
        return self.properties.correlation_id

    @property
    def reason(self):
        headers = self.properties.headers
        return headers.get("x-ibex-reason") or headers["x-death"][0]["reason"]


class Stage:
    def __init__(self, broker):
        self.broker = broker
        self.queue = f"test.{uuid.uuid4().hex[:12]}"
        self.dead, self.replies = f"{self.queue}.dead", f"{self.queue}.replies"
        self.settings = {"amqp_url": broker.url, "queue": self.queue, "reply_queue": self.replies}
        self._queues = [self.queue, self.dead, self.replies]
        self._secrets = {NONCE, CONTENT, METADATA, PASSWORD}
        self._workers = []
        self._cleanups = ExitStack()
        self._channel = None

    @property
    def channel(self):
        if self._channel is None or not self._channel.is_open:
            connection = pika.BlockingConnection(
                pika.URLParameters(f"{self.broker.url}?heartbeat=0")
            )
            self._cleanups.callback(_close, connection)
            self._channel = connection.channel()
            self._channel.confirm_delivery()
        return self._channel

    def reconnect(self):
        self._channel = None

    def worker(self, *, ready=True, command=(*FORMATTER, "run"), **settings):
        port = free_port()
        values = self.settings | {"log_level": "debug", "http_port": port} | settings
        worker = WorkerProcess(values, command, warm=command[0] == sys.executable)
        self._cleanups.enter_context(worker)
        worker.port = port
        self._workers.append(worker)
        if ready:
            worker.wait_for("worker.ready")
        return worker

    def declare_topology(self, **of_request_queue):
        """Declare the queues as a worker would, without running one."""
        queues = queue_arguments(load(Settings, **self.settings))
        queues[self.queue] |= of_request_queue
        for queue, arguments in queues.items():
            self.channel.queue_declare(queue, durable=True, arguments=arguments)

    def own_queue(self, suffix, **arguments):
        name = f"{self.queue}.{suffix}"
        self._queues.append(name)
        self.channel.queue_declare(name, durable=True, arguments=arguments)
        return name

    def user(self, configure=".*", write=".*", read=".*"):
        """The URL of a new user, named as this stage's queue is."""
        self.broker.add_user(self.queue, PASSWORD)
        self.permit(configure, write, read)
        return self.broker.url.replace("guest:guest", f"{self.queue}:{PASSWORD}")

    def permit(self, configure=".*", write=".*", read=".*"):
        self.broker.set_permissions(self.queue, configure, write, read)

    def policy(self, queue, **definition):
        self.broker.set_policy(queue, definition)

    @contextmanager
    def stuck(self, queue):
        self.broker.suspend_queue(queue)
        try:
            yield
        finally:
            self.broker.suspend_queue(queue, False)

    def send(self, body, properties=None, queue=None, **fields):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        properties = properties or pika.BasicProperties(**{"delivery_mode": 2} | fields)
        self.channel.basic_publish("", queue or self.queue, body, properties, mandatory=True)

    def send_numbered(self, count, **fields):
        for number in range(count):
            self.send(request(number), correlation_id=str(number), **fields)

    def receive(self, count, queue=None, distinct=False):
        """Take `count` messages or, with `distinct`, messages until `count` ids have come."""
        received, channel = [], self.channel
        for method, properties, body in channel.consume(
            queue or self.replies, inactivity_timeout=60
        ):
            assert method, f"{len(received)} of {count} messages came"
            channel.basic_ack(method.delivery_tag)
            received.append(Received(properties, body))
            with suppress(ValueError, KeyError, TypeError):
                if len(nonce := received[-1].json["nonce"]) > 8:
                    self._secrets.add(nonce)
            if len({message.id for message in received} if distinct else received) == count:
                break
        channel.cancel()
        return received

    def ask(self, body, **fields):
        self.send(body, **fields)
        return self.receive(1)[0]

    def assert_numbered_answered(self, count):
        replies = self.receive(count, distinct=True)
        contexts = {(reply.id, reply.json["assembled_context"]) for reply in replies}
        assert contexts == {(str(number), context(number)) for number in range(count)}
        return replies

    def depth(self, queue):
        return self.channel.queue_declare(queue, passive=True).method.message_count

    def wait_for_depth(self, queue, depth):
        eventually(lambda: self.depth(queue) == depth, f"{depth} messages in {queue}")

    def assert_all_settled(self, *workers):
        """Stop the workers: whatever they had not acknowledged would be back in the queue."""
        assert [worker.stop() for worker in workers] == [0] * len(workers)
        assert self.depth(self.queue) == 0

    def command(self, *arguments, stdin=b"", **settings):
        return run_command(*arguments, stdin=stdin, **self.settings | settings)

    @contextmanager
    def alarm(self):
        try:
            eventually(lambda: self._alarmed_at("0.000001"), "the memory alarm")
            yield
        finally:
            eventually(lambda: not self._alarmed_at("0.6"), "the alarm to clear")

    def _alarmed_at(self, watermark):
        setting = f"vm_memory_monitor:set_vm_memory_high_watermark({watermark})"
        return "memory" in self.broker.evaluate(f"{setting}, rabbit_alarm:get_alarms().")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanups.close()
        self.reconnect()
        with self._cleanups:
            for queue in self._queues:
                self.channel.queue_delete(queue)
        for worker in self._workers:
            output = worker.output
            assert [secret for secret in self._secrets if secret in output] == []
            assert [line for line in worker.lines if not line.startswith("{")] == []


def _close(connection):
    with suppress(pika.exceptions.AMQPError):
        connection.close()


def run_command(*arguments, stdin=b"", **settings):
    return run_warm([*FORMATTER, *map(str, arguments)], environment(settings), stdin)


@contextmanager
def frozen(worker):
    worker.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        worker.process.send_signal(signal.SIGCONT)


def get(worker, path):
    connection = http.client.HTTPConnection("127.0.0.1", worker.port, timeout=10)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()
