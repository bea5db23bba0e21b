import inspect
import json
import subprocess
import sys
from numbers import Real

import pytest
from pydantic import BaseModel

from ibex_formatter.client import BlockingFormatterClient, FormatterClient, RequestRefusedError
from ibex_formatter.client.errors import read_reply
from ibex_formatter.config import PREFIX


def test_a_local_client_has_the_workers_settings_and_needs_no_brokers(monkeypatch):
    for name, value in {"HARDEN": "1", "MAX_REQUEST_BYTES": "99", "AMQP_URL_FILE": "/no"}.items():
        monkeypatch.setenv(PREFIX + name, value)
    client = BlockingFormatterClient.local()
    reply = client.format({"messages": [{"role": "a", "content": "b\nc"}]})
    assert reply.assembled_context == "a: b\n  c"
    with pytest.raises(RequestRefusedError, match="too_large"):
        client.format({"directive": "x" * 99})


@Real.register
class Score:
    """As NumPy's float32 is, a number but no float."""

    def __float__(self):
        return 0.5


class ToolMessage(BaseModel):
    type: str = "tool"
    tool_call_id: str = "1"
    content: object = "a chart"
    artifact: object = None


def test_a_models_values_are_sent_left_out_or_named_by_their_place():
    def context(**fields):
        reply = BlockingFormatterClient.local().format({"messages": [ToolMessage(**fields)]})
        return reply.assembled_context.removeprefix("tool: [tool_result id=1] ")

    assert context(artifact=b"\x89PNG") == "a chart"
    assert context(content={"score": Score()}) == '{"score":0.5}'
    with pytest.raises(TypeError, match=r"request.messages\[0\].content is bytes"):
        context(content=b"\x89PNG")


def test_an_option_at_the_top_level_is_pointed_to_its_place():
    with pytest.raises(RequestRefusedError, match="the nearest is options"):
        BlockingFormatterClient.local().format({"harden": True})


def test_both_clients_show_their_arguments_to_an_editor():
    for kind in (FormatterClient, BlockingFormatterClient):
        assert list(inspect.signature(kind).parameters) == ["url", "queue", "timeout", "app_id"]


def test_a_bad_url_argument_is_not_blamed_on_the_environment():
    with pytest.raises(ValueError, match=r"^the argument url: must look like"):
        BlockingFormatterClient("localhost")


def test_fields_and_codes_of_a_later_worker_are_accepted():
    ok = {"status": "ok", "assembled_context": "", "nonce": "N", "memories_included": 0}
    later = ok | {"warnings": [{"code": "new"}], "metadata": {}, "new": 1}
    assert read_reply(json.dumps(later).encode()).warnings[0].code == "new"
    refusal = {"status": "error", "error": {"code": "new", "message": "", "details": []}}
    assert read_reply(json.dumps(refusal).encode()).error.code == "new"


def test_importing_the_client_does_not_load_the_request_parser():
    program = "import sys, ibex_formatter.client\n"
    program += "sys.exit('ibex_formatter.reading.request' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_an_object_that_lists_its_keys_is_sent_as_its_dict_but_an_array_as_a_list():
    class Hit:
        def to_dict(self):
            return {"id": "p", "metadata": {"text": "Aisle."}}

        def __iter__(self):
            return iter(self.to_dict())

    class Series(Hit):
        tolist = None

        def __iter__(self):
            return iter([Hit()])

    reply = BlockingFormatterClient.local().format({"memories": Series()})
    assert reply.assembled_context.endswith('id="p">\nAisle.\n</ibex_memory>')


def test_a_stores_object_with_null_text_is_skipped():
    class Edge(BaseModel):
        fact: str | None = None

    class Scored(BaseModel):
        node: Edge

    memories = [Edge(), Scored(node=Edge()), Edge(fact="a")]
    reply = BlockingFormatterClient.local().format({"memories": memories})
    assert [warning.path for warning in reply.warnings] == ["memories[0]", "memories[1].node"]
    assert reply.memories_included == 1
