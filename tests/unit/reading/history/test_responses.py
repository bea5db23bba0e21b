import pytest

from tests.support.replies import history, text


@pytest.mark.parametrize(
    ("item", "written"),
    [
        (
            {"type": "function_call", "id": "x", "call_id": "c", "name": "f", "arguments": "{ }"},
            "[tool_call id=c name=f] { }",
        ),
        (
            {"type": "custom_tool_call", "call_id": "c", "name": "f", "input": "ls"},
            "[tool_call id=c name=f] ls",
        ),
        (
            {"type": "web_search_call", "id": "c", "status": "completed", "action": {"query": "q"}},
            '[tool_call id=c name=web_search] {"query":"q"}',
        ),
        (
            {"type": "web_search_call", "id": "c", "status": "failed"},
            "[tool_call id=c name=web_search] \n[tool_result id=c error] ",
        ),
        (
            {"type": "code_interpreter_call", "id": "c", "code": "1", "outputs": [{"logs": "1"}]},
            '[tool_call id=c name=code_interpreter] 1\n[tool_result id=c] [{"logs":"1"}]',
        ),
        (
            {"type": "mcp_call", "id": "c", "name": "f", "arguments": "{}", "error": "down"},
            "[tool_call id=c name=f] {}\n[tool_result id=c error] down",
        ),
        ({"type": "new_call", "id": "c", "speed": 2}, '[tool_call id=c name=new] {"speed":2}'),
        ({"type": "message", "role": "assistant", "content": [text("a", "output_text")]}, "a"),
    ],
)
def test_a_call_is_an_assistants_turn(item, written):
    assert history(item) == (f"assistant: {written}",)


@pytest.mark.parametrize(
    ("fields", "written"),
    [
        ({"output": "a"}, "] a"),
        ({"output": [text("a", "input_text")]}, "] a"),
        ({"output": [{"stdout": "data:a;base64,b"}]}, '] [{"stdout":"data:a;base64,b"}]'),
        ({"output": "no such file", "status": "failed"}, " error] no such file"),
        ({"tools": [{"name": "f"}]}, '] [{"name":"f"}]'),
        ({"verdict": "a"}, '] {"verdict":"a"}'),
    ],
)
def test_an_output_is_a_tools_turn(fields, written):
    item = {"type": "any_call_output", "call_id": "c", **fields}
    assert history(item) == (f"tool: [tool_result id=c{written}",)


def test_images_and_other_items_are_omitted():
    screenshot = {"type": "computer_screenshot", "image_url": "data:image/png;base64,AAAA"}
    assert history(
        {"type": "reasoning", "summary": [text("hm", "summary_text")]},
        {"type": "additional_tools", "role": "developer", "tools": [{}]},
        {"type": "image_generation_call", "id": "i", "result": "AAAA", "revised_prompt": "cat"},
        {"type": "computer_call_output", "call_id": "c", "output": screenshot},
    ) == (
        "assistant: [reasoning]\ndeveloper: [additional_tools]\n"
        "assistant: [tool_call id=i name=image_generation] cat\n[tool_result id=i] [image]\n"
        "tool: [tool_result id=c] [computer_screenshot]",
        *("[0]", "[1]", "[2].result", "[3].output"),
    )


def test_an_empty_member_does_not_hide_a_full_one():
    item = {"type": "f_call", "id": "1", "actions": [], "code": "c", "outputs": [], "results": [2]}
    assert history(item) == ("assistant: [tool_call id=1 name=f] c\n[tool_result id=1] [2]",)
