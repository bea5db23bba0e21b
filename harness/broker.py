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


@contextmanager
def running_cluster(size: int) -> Iterator[list[Node]]:
    """Private nodes on loopback, joined into one cluster."""
    with ExitStack() as stack:
        erlang = stack.enter_context(private_erlang(rabbitmq_scripts()))
        nodes = [Node(erlang) for _ in range(size)]
        for node in nodes:
            stack.callback(node.remove)
        for node in nodes:
            node.start()
        for node in nodes[1:]:
            node.ctl("stop_app")
            node.ctl("join_cluster", nodes[0].name)
            node.ctl("start_app")
        yield nodes
