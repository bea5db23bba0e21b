"""The checks behind scripts/examples can tell a wrong loop from a right one."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from harness.examples.checks import Run, failures, outcomes
from harness.examples.glue import MOST_LINES, glue_in
from harness.examples.programs import EXAMPLES, path_of
from harness.examples.provider import running_provider
from harness.examples.script import TRAVEL, steps
from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient.local()


def post(provider, body):
    """Return the answer's content."""
    with closing(HTTPConnection(*provider.server_address)) as connection:
        connection.request("POST", "/v1/messages", json.dumps(body))
        return json.load(connection.getresponse())["content"]


def result_of(call):
    city = call["input"].get("city")
    trains = json.dumps({"trains": TRAVEL["trains"].get(city)})
    output = TRAVEL["guide"][city] if call["name"] == "read_guide" else trains
    return {"type": "tool_result", "tool_use_id": call["id"], "content": output}


def converse(arguments=lambda step: {}, sent=lambda view: {}, stores_views=False):
    """Run a right loop but for these changes, and return the checks that fail."""
    histories, states, stored = {}, {}, []
    with running_provider(steps("handoff")) as provider:
        for step in steps("handoff"):
            history = histories.setdefault(step.user, [])
            if not history or history[-1]["role"] == "assistant":
                history.append({"role": "user", "content": step.question})
            right = {
                "memories": step.memories,
                "state": states.get(step.user),
                "directive": step.directive,
            }
            view = formatter.view(history, **right | arguments(step))
            states[step.user] = view.state
            body = {"system": view.system, "messages": view.messages, "cache_control": {}}
            body = {key: value for key, value in (body | sent(view)).items() if value is not None}
            content = post(provider, body)
            history.append({"role": "assistant", "content": content})
            if results := [result_of(part) for part in content if "input" in part]:
                history.append({"role": "user", "content": results})
            stored.append(view.messages if stores_views else history)
    run = Run(provider.exchanges, json.dumps(histories), json.dumps([stored, states]).encode())
    return set(failures(outcomes(run)))


def without_thinking(view):
    def kept(content):
        return content if type(content) is str else [p for p in content if "signature" not in p]

    return {"messages": [turn | {"content": kept(turn["content"])} for turn in view.messages]}


def test_a_right_loop_fails_only_for_not_streaming():
    assert converse() == {"Streamed"}


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("Extend", {"arguments": lambda step: {"state": None, "nonce": f"{step.user}-0123456789"}}),
        ("Extend", {"sent": lambda view: {"system": f"{view.system} {len(view.messages)}"}}),
        ("Extend", {"sent": without_thinking}),
        ("Memories", {"arguments": lambda step: {"memories": step.memories[:1]}}),
        ("Memories", {"arguments": lambda step: {"memories": [*step.memories, "Is vegetarian."]}}),
        ("Results", {"arguments": lambda step: {"trusted_tools": ["find_trains"]}}),
        ("System", {"arguments": lambda step: {"directive": TRAVEL["directive"]}}),
        ("Nonces", {"arguments": lambda step: {"nonce": "one-nonce-for-everyone"}}),
        ("Clean", {"stores_views": True}),
        ("Cached", {"sent": lambda view: {"cache_control": None}}),
    ],
)
def test_each_check_fails_for_its_own_fault(check, fault):
    assert converse(**fault) == {check, "Streamed"}


def test_a_whole_hook_counts_as_glue_and_prose_does_not():
    source = '''"""About the view."""
def send_view(request):
    # A comment.
    return call(
        request,
    )

agent = Agent()  # takes a view
async with formatter:
    serve(agent)
'''
    counted = ["def send_view(request):", "return call(", "request,", "async with formatter:"]
    assert [line.strip() for line in glue_in(source)] == counted


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_spends_few_lines_on_the_formatter(name):
    assert 0 < len(glue_in(path_of(name).read_text())) <= MOST_LINES
