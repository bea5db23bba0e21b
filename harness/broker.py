"""The one place that decides where a real RabbitMQ comes from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness.base import Broker
from harness.container import Container, engine_answers
from harness.install import rabbitmq_scripts
from harness.node import Node, private_erlang


@contextmanager
def running_broker(config: str = "", tls: dict[str, bytes] | None = None) -> Iterator[Broker]:
    """A testcontainer where a Docker engine answers, else a private node."""
    with ExitStack() as stack:
        if engine_answers():
            broker: Broker = Container(config, tls)
        else:
            broker = Node(stack.enter_context(private_erlang(rabbitmq_scripts())), config, tls)
        stack.callback(broker.remove)
        broker.start()
        yield broker
