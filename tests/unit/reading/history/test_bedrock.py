import pytest

from tests.support.replies import history

RESULT = {"toolUseId": "c", "status": "error", "content": [{"text": "a"}, {"json": {"b": 1}}]}


@pytest.mark.parametrize(
    ("block", "written"),
    [
        ({"toolUse": {"toolUseId": "c", "name": "f", "input": {}}}, "\n[tool_call id=c name=f] {}"),
        ({"toolResult": RESULT}, '\n[tool_result id=c error] a\n{"b":1}'),
        ({"document": {"name": "d", "source": {"text": "a"}}}, "\na"),
        ({"document": {"name": "d", "source": {"content": [{"text": "a"}]}}}, "\na"),
        ({"guardContent": {"text": {"text": "a", "qualifiers": ["query"]}}}, "\na"),
        ({"searchResult": {"title": "t", "content": [{"text": "a"}]}}, "\nt\na"),
        ({"document": {"context": "c", "source": {"text": "a"}}}, "\nc\na"),
        ({"citationsContent": {"content": [{"text": "a"}], "citations": []}}, "a"),
        ({"cachePoint": {"type": "default"}}, ""),
    ],
)
def test_blocks(block, written):
    assert history({"role": "user", "content": [{"text": "Hi"}, block]}) == (f"user: Hi{written}",)


@pytest.mark.parametrize("key", ["image", "document", "reasoningContent", "somethingNew"])
def test_other_blocks_are_named_by_their_key(key):
    context, path = history({"role": "user", "content": [{key: {"source": {"bytes": "AAAA"}}}]})
    assert (context, path.removesuffix(".document")) == (f"user: [{key}]", "[0].content[0]")


@pytest.mark.parametrize(("value", "written"), [([], "[]"), (0, "0"), (False, "false")])
def test_an_empty_json_result_is_still_a_result(value, written):
    part = {"toolResult": {"toolUseId": "1", "content": [{"json": value}]}}
    assert history({"role": "user", "content": [part]}) == (f"user: [tool_result id=1] {written}",)
