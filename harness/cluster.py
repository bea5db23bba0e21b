"""Private nodes that form one cluster, and what can be done to a cluster alone."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from harness.host import eventually
from harness.install import rabbitmq_scripts
from harness.node import Node, private_erlang


@contextmanager
def running_cluster(size: int, config: str = "") -> Iterator[list[Node]]:
    """On loopback."""
    with ExitStack() as stack:
        erlang = stack.enter_context(private_erlang(rabbitmq_scripts()))
        nodes = [Node(erlang, config) for _ in range(size)]
        for node in nodes:
            stack.callback(node.remove)
        start_and_join(nodes)
        yield nodes


def start_and_join(nodes: list[Node]) -> None:
    for node in nodes:
        node.set_peers(nodes)
    with ThreadPoolExecutor() as booting:
        list(booting.map(Node.start, nodes))
    members = "length(rabbit_nodes:list_running())."
    eventually(lambda: int(nodes[0].evaluate(members)) == len(nodes), "the cluster to form")
    eventually(lambda: all(_has_seen_peers(node, nodes) for node in nodes), "failure detection")


def _has_seen_peers(node: Node, nodes: list[Node]) -> bool:
    """Raft's failure detector polls every 5 s, and never suspects a node that it has not seen."""
    seen = node.evaluate("maps:keys(element(5, sys:get_state(aten_detector))).")
    return all(peer.name in seen for peer in nodes if peer is not node)


def leader_of(queue: str, nodes: list[Node]) -> Node:
    name = nodes[0].evaluate(
        f"{_lookup(queue)}, {{ok, _, {{_, Leader}}}} = ra:members(Id), Leader."
    )
    return next(node for node in nodes if node.name in name)


def is_connected(node: Node, peer: Node) -> bool:
    return peer.name in node.evaluate("nodes().")


def make_leader(node: Node, queue: str, nodes: list[Node]) -> None:
    def has_moved() -> bool:
        transfer = f"ra:transfer_leadership(Id, {{element(1, Id), '{node.name}'}})"
        node.evaluate(f"{_lookup(queue)}, {transfer}.")
        return leader_of(queue, nodes) is node

    eventually(has_moved, f"{node.name} to lead {queue}")


@contextmanager
def cut_off(node: Node, nodes: list[Node]) -> Iterator[None]:
    """Part the node from its peers, which notice at once. It goes on taking clients."""
    peers = ", ".join(f"'{peer.name}'" for peer in nodes if peer is not node)

    def for_each_peer(action: str) -> str:
        return node.evaluate(f"[begin {action} end || Peer <- [{peers}]].")

    for_each_peer("erlang:set_cookie(Peer, cut), erlang:disconnect_node(Peer)")
    try:
        yield
    finally:
        rejoin = "erlang:set_cookie(Peer, erlang:get_cookie()), net_adm:ping(Peer)"
        eventually(lambda: "pang" not in for_each_peer(rejoin), "the node to rejoin")


def _lookup(queue: str) -> str:
    """Erlang that binds `Id` to this node's member of a quorum queue."""
    resource = f'rabbit_misc:r(<<"/">>, queue, <<"{queue}">>)'
    found = f"{{ok, Q}} = rabbit_amqqueue:lookup({resource})"
    return f"{found}, Id = {{element(1, amqqueue:get_pid(Q)), node()}}"
