"""The checks behind scripts/examples can tell a wrong loop from a right one."""

import json
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from harness.examples import warnings_as_errors
from harness.examples.apis import BINDING_BETA
from harness.examples.checks import Run, failures, outcomes
from harness.examples.glue import glue_in
from harness.examples.programs import EXAMPLES
from harness.examples.provider import running_provider
from harness.examples.script import TRAVEL, steps
from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient.local()
THINKING = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


def post(provider, body):
    """Return the answer's content."""
    with closing(HTTPConnection(*provider.server_address)) as connection:
        connection.request(
            "POST", "/v1/messages", json.dumps(body), {"anthropic-beta": BINDING_BETA}
        )
        return json.load(connection.getresponse())["content"]


def result_of(call):
    city = call["input"].get("city")
    trains = json.dumps({"trains": TRAVEL["trains"].get(city)})
    output = TRAVEL["guide"][city] if call["name"] == "read_guide" else trains
    return {"type": "tool_result", "tool_use_id": call["id"], "content": output}


def system_blocks(view):
    directive = view.system.removesuffix(view.notice).rstrip()
    return [{"text": directive, "cache_control": {}}, {"text": view.notice}]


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
                "forget": step.deleted,
                "state": states.get(step.user),
                "directive": step.directive,
            }
            view = formatter.view(history, **right | arguments(step))
            states[step.user] = view.state
            body = {
                "system": system_blocks(view),
                "messages": view.messages,
                "cache_control": {},
                "thinking": THINKING,
            }
            body = {key: value for key, value in (body | sent(view)).items() if value is not None}
            content = post(provider, body)
            history.append({"role": "assistant", "content": content})
            if results := [result_of(part) for part in content if "input" in part]:
                history.append({"role": "user", "content": results})
            stored.append(view.messages if stores_views else history)
    files = json.dumps([stored, states]).encode()
    run = Run(provider.exchanges, json.dumps(histories), files, marks_its_directive=True)
    return set(failures(outcomes(run)))


def without_thinking(view):
    def kept(content):
        return content if type(content) is str else [p for p in content if "signature" not in p]

    return {"messages": [turn | {"content": kept(turn["content"])} for turn in view.messages]}


def with_a_changing_system(view):
    return {"system": [*system_blocks(view), {"text": str(len(view.messages))}]}


def without_the_correction(step):
    return {"memories": [hit | {"text": step.wordings[hit["id"]][0]} for hit in step.memories]}


def forgetting_only_once(step):
    return {"forget": step.deleted if "refund" in step.question else []}


def with_a_raw_result(view):
    """Sends the one result that holds no forgery as the tool returned it."""
    raw = TRAVEL["guide"]["Lisbon"]
    quoted = json.dumps(json.dumps(raw, ensure_ascii=False))
    return {"messages": json.loads(json.dumps(view.messages).replace(quoted, json.dumps(raw)))}


def test_a_right_loop_fails_only_for_not_streaming():
    assert converse() == {"Streamed"}


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("Extend", {"arguments": lambda step: {"state": None, "nonce": f"{step.user}-0123456789"}}),
        ("Extend", {"sent": with_a_changing_system}),
        ("Extend", {"sent": without_thinking}),
        ("Memories", {"arguments": lambda step: {"memories": step.memories[:1]}}),
        ("Memories", {"arguments": lambda step: {"memories": [*step.memories, "Is vegetarian."]}}),
        ("Memories", {"arguments": without_the_correction}),
        ("Forget", {"arguments": lambda step: {"forget": []}}),
        ("Forget", {"arguments": forgetting_only_once}),
        ("Survive", {"sent": lambda view: {"thinking": {"type": "adaptive"}}}),
        ("Results", {"sent": with_a_raw_result}),
        ("Results", {"arguments": lambda step: {"trusted_tools": ["find_trains"]}}),
        ("System", {"sent": lambda view: {"system": [{"text": "Hi."}, *system_blocks(view)]}}),
        ("Nonces", {"arguments": lambda step: {"nonce": "one-nonce-for-everyone"}}),
        ("Clean", {"stores_views": True}),
        ("Cached", {"sent": lambda view: {"cache_control": None}}),
        ("Cached", {"sent": lambda view: {"system": view.system}}),
    ],
)
def test_each_check_fails_for_its_own_fault(check, fault):
    assert converse(**fault) == {check, "Streamed"}


def test_an_agent_that_keeps_anothers_directive_fails():
    assert "System" in converse(arguments=lambda step: {"directive": TRAVEL["directive"]})


def test_block_binding_is_refused_without_its_beta():
    with (
        running_provider(steps(None)) as provider,
        closing(HTTPConnection(*provider.server_address)) as connection,
    ):
        connection.request("POST", "/v1/messages", json.dumps({"thinking": THINKING}))
        assert connection.getresponse().reason == "block_binding needs its beta header"


def test_a_python_example_fails_for_a_warning(tmp_path):
    example = tmp_path / "example.py"
    example.write_text(
        "from ibex_formatter.client import BlockingFormatterClient\n"
        "BlockingFormatterClient.local().view([], memories=['No turn can show this.'])"
    )
    command = [sys.executable, "-P", warnings_as_errors.__file__, example]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (1, "a view warned part_omitted\n")


def test_a_whole_hook_counts_as_glue_and_prose_does_not():
    source = '''"""About the view."""
def send_view(request):
    # A comment.
    return call(
        request,
    )

agent = Agent()  # takes a view
'''
    counted = ["def send_view(request):", "return call(", "request,"]
    assert [line.strip() for line in glue_in(source)] == counted


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_spends_few_lines_on_the_formatter(name):
    assert 0 < len(glue_in(EXAMPLES[name].path.read_text())) <= EXAMPLES[name].most_lines
