"""A cluster whose nodes each have a network namespace, so that packets between them can be lost.

It needs Linux, iproute2 and root. The caller moves into a new namespace that holds the nodes'
bridge, so the machine's own network is never touched.
"""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness.cluster import start_and_join
from harness.install import rabbitmq_scripts
from harness.node import Node, private_erlang

_CLONE_NEWNET = 0x40000000
_NETWORK = "192.0.2"  # reserved for examples
_NOBODY = "02:00:00:00:00:00"


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


def _namespace(host: str) -> str:
    return f"ibex-{os.getpid()}-{host}"


@contextmanager
def running_cluster_in_namespaces(size: int, config: str = "") -> Iterator[list[Node]]:
    """Call this before starting any thread, since only later ones share the new namespace."""
    scripts = rabbitmq_scripts()
    if ctypes.CDLL(None).unshare(_CLONE_NEWNET):
        raise PermissionError("making a network namespace needs root")
    _ip("link set lo up")
    _ip("link add hub up type bridge")
    _ip(f"address add {_NETWORK}.254/24 dev hub")
    with ExitStack() as stack:
        erlang, nodes = stack.enter_context(private_erlang(scripts)), []
        for number in range(1, size + 1):
            host = f"{_NETWORK}.{number}"
            _ip(f"netns add {(namespace := _namespace(host))}")
            stack.callback(_ip, f"netns delete {namespace}")
            _ip(f"link add node{number} up master hub type veth peer name wire netns {namespace}")
            for setting in (
                "link set lo up",
                "link set wire up",
                f"address add {host}/24 dev wire",
            ):
                _ip(f"-netns {namespace} {setting}")
            inside = ("ip", "netns", "exec", namespace)
            own = erlang.environment | {"ERL_EPMD_ADDRESS": host}
            mapper = stack.enter_context(subprocess.Popen([*inside, "epmd"], env=own))
            stack.callback(mapper.kill)
            nodes.append(Node(erlang, f"loopback_users = none\n{config}", host=host, inside=inside))
            stack.callback(nodes[-1].remove)
        start_and_join(nodes)
        yield nodes


@contextmanager
def packets_dropped(node: Node, nodes: list[Node]) -> Iterator[None]:
    """The node and its peers send to a hardware address that nobody has. Clients still reach it."""
    with ExitStack() as healing:
        for peer in set(nodes) - {node}:
            for sender, receiver in [(node, peer), (peer, node)]:
                neighbour = f"-netns {_namespace(sender.host)} neighbour"
                _ip(f"{neighbour} replace {receiver.host} dev wire lladdr {_NOBODY} nud permanent")
                healing.callback(_ip, f"{neighbour} delete {receiver.host} dev wire")
        yield
