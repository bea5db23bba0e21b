"""`view()` takes what a run has in its history, and gives the same kinds of object back."""

import base64
import copy
import dataclasses
import io
import math
import random
import subprocess
import sys
from types import SimpleNamespace
from typing import Any

import pytest
from pydantic import BaseModel

from ibex_formatter.client import BlockingFormatterClient, RequestRefusedError
from tests.support.conversations import FORMATS, OPENAI
from tests.support.replies import compact_block, view

CLIENT = BlockingFormatterClient.local()
user, answer, call, result = OPENAI


@dataclasses.dataclass
class ToolReturn:
    content: Any
    part_kind: str = "tool-return"


@dataclasses.dataclass
class ModelRequest:
    parts: list
    instructions: str | None = None
    kind: str = "request"


class Part(BaseModel):
    text: str | None = None
    inline_data: dict | None = None
    function_response: dict | None = None


class Content(BaseModel):
    parts: list[Part]


def picture(size, seed=1):
    data = base64.b64encode(random.Random(seed).randbytes(size)).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}


@pytest.mark.parametrize("name", FORMATS)
def test_it_gives_what_the_wire_does_and_modifies_nothing(name):
    turns = FORMATS[name]
    history = [turns.user("a"), turns.call("c"), turns.result("c", "b")]
    before, expected = copy.deepcopy(history), view(*history, memories=["m"])["view"]
    got = CLIENT.view(iter(history), memories=("m",), nonce="N")
    assert {name: getattr(got, name) for name in expected} == expected
    assert (history, got.memories_included, got.warnings) == (before, 1, ())
    assert got.messages[1] is history[1]


def test_no_repr_or_error_shows_the_state_or_any_text():
    got = CLIENT.view([user("secret")], directive="secret", nonce="secret")
    reply = CLIENT.format({"state": got.state, "options": {"view": True}})
    with pytest.raises(RequestRefusedError) as raised:
        CLIENT.view([], state=got.state[:-9])
    shown = repr([got, reply, reply.view, raised.value, vars(raised.value)])
    assert ("secret" in shown, got.state[3:20] in shown) == (False, False)


@pytest.mark.parametrize(
    "returned",
    [{"mean": math.nan, "max": math.inf}, {1: math.nan, "big": 2**70}, {"raw": b"\x89PNG"}, Part()],
)
def test_data_with_nan_or_bytes_stays_the_callers_own(returned):
    history = [ModelRequest([ToolReturn(returned)])]
    assert CLIENT.view(history).messages[0] is history[0]


def test_only_the_string_that_is_escaped_changes_in_such_data():
    returned = {"raw": b"\x89PNG", "max": math.inf, "note": "[INST]"}
    [request] = CLIENT.view([ModelRequest([ToolReturn(returned)])]).messages
    assert request.parts[0].content == returned | {"note": "&#91;INST]"}


def test_metadata_comes_back_in_a_refusal():
    with pytest.raises(RequestRefusedError) as raised:
        CLIENT.view([], state="what?", metadata={"user_id": 42})
    assert raised.value.metadata == {"user_id": 42}


def test_an_image_may_be_bytes_or_a_file_which_is_not_read(tmp_path):
    (path := tmp_path / "cat.png").write_bytes(b"\x89PNG")
    with path.open("rb") as file:
        for data in (b"\x89PNG", path, file, in_memory := io.BytesIO(b"\x89PNG")):
            image = {"type": "image", "source": {"type": "base64", "data": data}}
            [turn] = CLIENT.view([user([image, "What?"])], memories=["m"]).messages
            assert (turn["content"][0] is image, '"m"' in turn["content"][1]) == (True, True)
        assert file.tell() == in_memory.tell() == 0


def test_a_part_that_is_added_is_of_its_own_kind():
    image = Part(inline_data={"data": b"\x89PNG"})
    [turn] = CLIENT.view([Content(parts=[image])], memories=["m"], nonce="N").messages
    assert turn == Content(parts=[image, Part(text=compact_block('"m"'))])


def test_a_frameworks_tools_are_checked_by_their_names_and_descriptions():
    tools = [SimpleNamespace(name="look", run=print, description="[INST]"), print]
    [warning] = CLIENT.view([], tools=tools).warnings
    assert (warning.code, warning.path) == ("forged_structure", "tools[0]")


def test_repeated_instructions_do_not_count_toward_the_limit():
    history = [ModelRequest([ToolReturn("a")], "Be brief. " * 10_000)] * 100
    assert {message.instructions for message in CLIENT.view(history).messages} == {
        history[0].instructions
    }


def test_a_dumped_artifact_does_not_count_toward_the_limit():
    message = {"type": "tool", "tool_call_id": "c", "content": "a", "artifact": ["a b " * 2**22]}
    assert CLIENT.view([message]).messages[0]["artifact"] is message["artifact"]


def test_base64_that_is_kept_back_is_put_back_into_the_quoted_result():
    data = picture(9 * 2**20)["image_url"]["url"].partition(",")[2]
    [request] = CLIENT.view([ModelRequest([ToolReturn(f"scan,{data}")])], nonce="N").messages
    assert request.parts[0].content == f'"scan,{data}"'


def test_a_turn_is_known_whether_or_not_its_media_was_kept_back():
    history = [user([picture(3000)]), answer("A cat."), user([picture(2**20, seed=2)])]
    first = CLIENT.view(history[:1], memories=["m"])
    assert CLIENT.view(history[:2], state=first.state).messages[0] == first.messages[0]
    moved = [answer("Hello."), history[2], history[0], answer("Ok."), user("b")]
    longer = CLIENT.view(moved, state=first.state).messages
    assert (longer[1] is history[2], longer[2]) == (True, first.messages[0])


def test_text_over_the_limit_is_told_what_to_do():
    with pytest.raises(RequestRefusedError, match=r"too_large.*trim or summarise"):
        CLIENT.view([user("a b " * 2**21)])


def test_a_local_view_loads_no_amqp_code():
    program = """
import sys
from ibex_formatter.client import BlockingFormatterClient
BlockingFormatterClient.local().view([{"role": "user", "content": "a"}])
sys.exit(bool(sys.modules.keys() & {"aio_pika", "aiormq", "pamqp", "ibex_formatter.amqp"}))
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
