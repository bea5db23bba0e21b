"""A view through a broker. The stage also fails a test if its content reaches the worker's log."""

import base64
import random

import pytest

from ibex_formatter.client import BlockingFormatterClient, FormatterClient, RequestRefusedError
from tests.support.conversations import OPENAI
from tests.support.stage import CONTENT, NONCE

user, answer, call, result = OPENAI


def picture(seed):
    data = base64.b64encode(random.Random(seed).randbytes(3_000_000)).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


async def test_a_history_with_30_mb_of_pictures_gets_its_view(served):
    pictures = list(map(picture, range(10)))
    history = [user(pictures[:5]), call("c"), result("c", [CONTENT, *pictures[5:]])]
    async with FormatterClient(served.broker.url, queue=served.queue, timeout=120) as formatter:
        view = await formatter.view(history, memories=[CONTENT], nonce=NONCE, request_id="turn-7")
    block = f'<ibex_memory nonce="{NONCE}">\n"{CONTENT}"\n</ibex_memory>'
    assert view.messages == [
        user([*pictures[:5], {"type": "text", "text": block}]),
        call("c"),
        result("c", [f'"{CONTENT}"', *pictures[5:]]),
    ]
    assert view.messages[2]["content"][1] is pictures[5]
    assert view.correlation_id.startswith("turn-7.")


def test_a_state_passes_between_a_worker_and_a_local_client_and_is_never_logged(stage):
    worker = stage.worker()
    first = BlockingFormatterClient.local().view([user("a")], memories=[CONTENT], nonce=NONCE)
    with BlockingFormatterClient(stage.broker.url, queue=stage.queue, timeout=120) as formatter:
        second = formatter.view([user("a"), answer("b"), user("c")], state=first.state)
        with pytest.raises(RequestRefusedError, match="state cannot be read"):
            formatter.view([], state=second.state[:-9])
    assert second.messages[0] == first.messages[0] != user("a")
    worker.stop()
    assert [state for state in (first.state, second.state) if state[3:40] in worker.output] == []
