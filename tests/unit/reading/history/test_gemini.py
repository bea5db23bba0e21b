import pytest
from pydantic.alias_generators import to_camel

from tests.support.replies import history


@pytest.mark.parametrize("spelt", [str, to_camel])
@pytest.mark.parametrize(
    ("key", "value", "written"),
    [
        ("text", "a", "a"),
        ("function_call", {"name": "f", "args": {"q": 1}}, '[tool_call name=f] {"q":1}'),
        ("function_response", {"id": 1, "name": "f", "response": {}}, "[tool_result id=1] {}"),
        ("tool_call", {"tool_type": "SEARCH", "args": {}}, "[tool_call name=SEARCH] {}"),
        ("tool_response", {"id": 1, "response": {"a": "b"}}, '[tool_result id=1] {"a":"b"}'),
        ("executable_code", {"code": "1/0"}, "[tool_call name=code_execution] 1/0"),
        (
            "code_execution_result",
            {"outcome": "OUTCOME_FAILED", "output": "no"},
            "[tool_result name=code_execution error] no",
        ),
    ],
)
def test_parts_in_either_key_style(spelt, key, value, written):
    part = {"text": None, "inline_data": None, spelt(key): value, "thoughtSignature": "AAAA"}
    assert history({"role": "model", "parts": [part]}) == (f"assistant: {written}",)


def test_thoughts_and_media_are_omitted_and_no_role_is_the_user():
    video = {"videoMetadata": {"fps": 1}, "fileData": {"fileUri": "u"}}
    response = {"name": "f", "response": {}, "parts": [{"inline_data": {"data": "AAAA"}}]}
    parts = [{"text": "hm", "thought": True}, video, {"functionResponse": response}]
    assert history({"parts": parts}) == (
        "user: [thought]\n[fileData]\n[tool_result name=f] {}\n[inline_data]",
        *("[0].parts[0]", "[0].parts[1]", "[0].parts[2].functionResponse.parts[0]"),
    )


def test_a_turns_failure_counts_for_its_results():
    turn = {"status": "error", "parts": [{"functionResponse": {"name": "f", "response": "no"}}]}
    assert history(turn) == ("user: [tool_result name=f error] no",)
