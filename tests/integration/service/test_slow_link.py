"""A large message on a slow link is no sign of a bad node, under default settings."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

from ibex_formatter.client import BlockingFormatterClient
from tests.support.proxy import Proxy
from tests.support.stage import Stage, context, request

BYTES_PER_SECOND = 300_000
LARGE_REQUEST = request(memories=[{"content": "m", "ignored": "x" * 6_000_000}])
FOR_A_LARGE_REPLY = request(memories=[{"content": "&" * 800_000}])


def test_large_messages_cross_a_slow_link_with_no_reconnect(broker, authority, url_for):
    """Each takes 20 s or so, so they all cross at once, on links of their own."""
    with ExitStack() as stack:

        def slow_link(port=broker.port):
            link = stack.enter_context(Proxy(port, BYTES_PER_SECOND))
            link.listen()
            return link

        def worker_behind(link, body):
            stage = stack.enter_context(Stage(broker))
            worker = stage.worker(amqp_url=link.url)
            # The second is still arriving when the worker widens its window.
            for each in (request(), body):
                stage.send(each)
            assert [reply.json["status"] for reply in stage.receive(2)] == ["ok", "ok"]
            stage.assert_all_settled(worker)
            assert (stage.depth(stage.replies), stage.depth(stage.dead)) == (0, 0)
            assert link.connections == 2

        def client_behind(link, body, url=None):
            stage = stack.enter_context(Stage(broker))
            worker = stage.worker()
            urls = ",".join([url or link.url] * 3)
            with BlockingFormatterClient(urls, queue=stage.queue, timeout=120) as client:
                large = threads.submit(client.format, body)
                calls = 1
                while not large.done():  # the confirms of these wait behind the large message
                    assert client.format(request()).assembled_context == context()
                    calls += 1
                assert large.result().memories_included == 1
            stage.assert_all_settled(worker)
            assert len(worker.events("request.formatted")) == calls
            assert link.connections == 1

        encrypted = slow_link(broker.tls_port)
        tls_url = url_for(authority, authority).replace(f":{broker.tls_port}", f":{encrypted.port}")
        threads = stack.enter_context(ThreadPoolExecutor(8))
        crossings = [
            threads.submit(behind, slow_link(), body)
            for behind in (worker_behind, client_behind)
            for body in (LARGE_REQUEST, FOR_A_LARGE_REPLY)
        ]
        crossings.append(threads.submit(client_behind, encrypted, LARGE_REQUEST, tls_url))
        wait(crossings)
        for crossing in crossings:
            crossing.result()
