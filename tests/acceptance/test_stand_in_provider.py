"""The provider and the checks behind scripts/examples can tell a wrong loop from a right one."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from harness.examples.checks import SCRIPT, TRAVEL, tallies
from harness.examples.provider import running_provider
from worker.client import BlockingFormatterClient

NONCE = "a-nonce-for-one-conversation"


@pytest.fixture
def provider():
    with running_provider(SCRIPT) as provider:
        yield provider


def post(provider, system, messages):
    """Return the answer's content, or None if the request is refused."""
    with closing(HTTPConnection(*provider.server_address)) as connection:
        body = json.dumps({"system": system, "messages": messages})
        connection.request("POST", "/v1/messages", body)
        response = connection.getresponse()
        return json.load(response)["content"] if response.status == 200 else None


def formatted(history, memories, **options):
    request = {"directive": TRAVEL["directive"], "messages": history, "memories": memories}
    return BlockingFormatterClient.local().format(request | {"nonce": NONCE, "options": options})


def chat_form(history, memories, **options):
    chat = formatted(history, memories, chat=True, **options).chat
    history[:] = chat.messages
    return chat.system, history


def memories_last_and_not_stored(history, memories):
    """What the docs of release 0.2 advised."""
    reply = formatted(history, memories, manifest=True)
    last = {"role": "user", "content": f"{reply.notice}\n{reply.section('memories')}"}
    return TRAVEL["directive"], [*history, last]


def chat_form_not_stored(history, memories):
    return chat_form(history[:], memories)


def changing_system_prompt(history, memories):
    system, messages = chat_form(history, memories)
    return f"{system} {len(messages)}", messages


def thinking_dropped(history, memories):
    for message in history:
        if message["role"] == "assistant":
            message["content"] = [part for part in message["content"] if "signature" not in part]
    return chat_form(history, memories)


def converse(provider, recipe):
    """Return the names of the checks that fail, of those that need only the requests."""
    history = []
    for question, memories in TRAVEL["memories_by_question"].items():
        history.append({"role": "user", "content": question})
        while content := post(provider, *recipe(history, memories)):
            history.append({"role": "assistant", "content": content})
            if not (results := [result_of(part) for part in content if "input" in part]):
                break
            history.append({"role": "user", "content": results})
    checked = tallies(provider, [{"nonce": NONCE, "messages": 0, "warnings": []}])
    return {name for name in ("Extend", "Results", "Memories", "Notice") if not checked[name].holds}


def result_of(call):
    page = TRAVEL["guide"][call["input"]["city"]]
    return {"type": "tool_result", "tool_use_id": call["id"], "content": page}


def test_the_chat_form_passes(provider):
    assert converse(provider, chat_form) == set()


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [
        (memories_last_and_not_stored, "item 1, before an earlier answer, has changed"),
        (chat_form_not_stored, "item 0, before an earlier answer, has changed"),
        (changing_system_prompt, "the system prompt has changed"),
        (thinking_dropped, "the last answer's signature is missing"),
    ],
)
def test_the_second_request_of_a_wrong_loop_is_refused(provider, recipe, reason):
    assert "Extend" in converse(provider, recipe)
    assert len(provider.answers) == 1
    assert provider.refusals[0] == reason


@pytest.mark.parametrize(
    ("recipe", "check"),
    [
        (lambda history, found: chat_form(history, found, trusted_tools=["read_guide"]), "Results"),
        (lambda history, found: chat_form(history, found[:1]), "Memories"),
        (lambda history, found: (TRAVEL["directive"], chat_form(history, found)[1]), "Notice"),
    ],
)
def test_each_check_fails_for_its_own_fault(provider, recipe, check):
    assert converse(provider, recipe) == {check}
