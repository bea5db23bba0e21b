import pytest

from tests.support.replies import history, text

PDF = {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}


def said(*parts):
    context, *paths = history({"role": "assistant", "content": list(parts)})
    return context.removeprefix("assistant: "), *paths


def test_a_document_that_is_not_text_keeps_its_title_and_context():
    source = {"type": "base64", "data": "AAAA"}
    document = {"type": "document", "title": "Draft", "context": "Withdrawn.", "source": source}
    assert said(document) == ("Draft\nWithdrawn.\n[document]", "[0].content[0]")


def test_cited_text_is_joined_to_its_neighbours():
    cited = text("9:15") | {"citations": [{"cited_text": "09:15"}]}
    uncited = text("c") | {"citations": []}
    assert said(text("At "), cited, text(""), "!", uncited, cited) == ("At 9:15!\nc9:15",)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "document", "source": {"type": "text", "data": "a\nb"}},
        {"type": "document", "source": {"type": "content", "content": [text("a"), text("b")]}},
        {"type": "search_result", "source": "u", "title": "a", "content": [text("b")]},
        {"type": "document", "context": "a", "source": {"type": "text", "data": "b"}},
        {"type": "compaction", "content": "a\nb", "encrypted_content": "AAAA"},
    ],
)
def test_passages_are_written_in_a_turn_and_in_a_result(part):
    assert said(part) == ("a\nb",)
    assert said({"type": "tool_result", "tool_use_id": "t", "content": [part]}) == (
        "[tool_result id=t] a\nb",
    )


@pytest.mark.parametrize(
    "part",
    [
        {"type": "document", "source": PDF},
        {"type": "document", "source": "a string in place of an object"},
        {"type": "compaction", "content": None},
        {"type": "redacted_thinking", "data": "AAAA"},
        {"type": "server_tool_use"},
    ],
)
def test_what_holds_no_text_or_does_not_fit_is_omitted(part):
    assert said(part) == (f"[{part['type']}]", "[0].content[0]")


@pytest.mark.parametrize(
    ("content", "written"),
    [
        ([{"title": "T", "encrypted_content": "AAAA"}], '[{"title":"T"}]'),
        (
            {"content": {"source": PDF}},
            '{"content":{"source":{"type":"base64","media_type":"application/pdf"}}}',
        ),
        ({"file_type": "image", "content": "AAAA"}, '{"file_type":"image"}'),
        ({"file_type": "text", "content": "a"}, '{"file_type":"text","content":"a"}'),
    ],
)
def test_a_providers_result_loses_only_its_opaque_members(content, written):
    call = {"type": "server_tool_use", "id": "s", "name": "f", "input": {"q": "é"}}
    result = {"type": "any_new_tool_result", "tool_use_id": "s", "content": content}
    assert said(call, result) == (
        f'[tool_call id=s name=f] {{"q":"é"}}\n[tool_result id=s] {written}',
    )


@pytest.mark.parametrize("kind", ["tool_result", "mcp_tool_result"])
def test_a_callers_own_output_is_never_edited(kind):
    result = {"type": kind, "tool_use_id": "t", "is_error": True, "content": {"encrypted": "x"}}
    assert said(result) == ('[tool_result id=t error] {"encrypted":"x"}',)


def test_a_server_tools_error_is_a_failed_result():
    error = {"type": "web_fetch_tool_result_error"}
    part = {"type": "web_fetch_tool_result", "tool_use_id": "c", "content": error}
    assert history({"role": "assistant", "content": [part]}) == (
        'assistant: [tool_result id=c error] {"type":"web_fetch_tool_result_error"}',
    )


def test_an_instruction_expires_at_the_next_user_message():
    once = {"role": "system", "content": "a", "clear_at": "next_user_message"}
    items = [once, once | {"clear_at": "never"}, {"role": "user", "content": "b"}, once]
    assert history(*items) == ("system: [expired]\nsystem: a\nuser: b\nsystem: a", "[0]")
