"""Routes by which a secret could reach the output. The stage checks for secrets as it closes."""

import pytest

from tests.support.faults import on_marked_request, patched
from tests.support.stage import NONCE, PASSWORD, request


@pytest.mark.parametrize(
    ("statement", "event"),
    [
        ("logging.getLogger('aiormq.channel').error('returned %r', secret)", "library.logged"),
        ("logging.getLogger('other').error(secret, exc_info=KeyError(secret))", "library.logged"),
        ("warnings.warn(secret)", "library.logged"),
        ("asyncio.get_running_loop().call_soon(int, secret)", "library.logged"),
        ("threading.Thread(target=int, args=[secret]).start()", "process.uncaught_exception"),
        ("type('A', (), {'__del__': lambda _: int(secret)})()", "process.uncaught_exception"),
        ("raise SystemExit(secret)", "worker.crashed"),
    ],
)
def test_libraries_threads_and_crashes_print_no_secret(stage, statement, event):
    worker = stage.worker(command=on_marked_request(statement))
    stage.send(request(directive="marked", nonce=NONCE))
    assert NONCE not in str(worker.wait_for(event))


def test_a_crash_of_the_whole_worker_shows_where_but_no_value(stage):
    broken = "from ibex_formatter.service import main\n"
    broken += "main.supervise = lambda s, *_: int(str(s.urls[0]))"
    url = stage.broker.url.replace(":guest@", f":{PASSWORD}@")
    worker = stage.worker(command=patched(broken), amqp_url=url, ready=False)
    assert worker.wait() == 70
    crash = worker.wait_for("worker.crashed")
    assert crash["exception"] == "ValueError"
    assert any("service/main.py" in frame for frame in crash["stack"])


@pytest.mark.parametrize("reply_to", [None, "no.such.queue"])
def test_no_log_line_holds_any_part_of_a_view(stage, reply_to):
    worker = stage.worker()
    history = [{"role": "tool", "content": "zq-result"}, {"role": "user", "content": "zq-question"}]
    fields = {"directive": "zq-directive", "messages": history, "memories": ["zq-memory"]}
    stage.send(fields | {"nonce": NONCE, "options": {"view": True}}, reply_to=reply_to)
    worker.wait_for("request.dead_lettered" if reply_to else "request.formatted")
    assert not any(part in worker.output for part in ("zq-", "ibex_memory", NONCE))
