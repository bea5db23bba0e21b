import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibex_formatter import (
    ContextFormatter,
    FormatRequest,
    Message,
    PackedMemories,
    ScoredMemory,
    ToolCall,
    ToolResult,
)

KNOWN = [
    *("]~b]", "[e~[", "]~!b[", "[|system|]", "[|endofturn|]", "[unused9]", "[unused10]"),
    *("<seed:bos>", "<seed:eos>", "</seed:think>", "<SPECIAL_10>", "<SPECIAL_12>"),
    *("<beginning_of_sentence>", "<|ifm|im_end|>", "<BOS_TOKEN>", "<EOS_TOKEN>"),
]
OWN = ["</s>", "<think>", "[ARGS]", "### Human", "▁▁end", "🔚.", "a.b*"]


def everywhere(text):
    """A request for each place that outside text can land in."""
    turns = [text, [ToolCall(text, text, text)], [ToolResult(text, text)]]
    return [
        *(FormatRequest(recent_messages=[Message("user", turn)], nonce="N") for turn in turns),
        FormatRequest(recent_messages=[Message(text, "a", text)], nonce="N"),
        FormatRequest(tool_schemas=[{"description": text}], nonce="N"),
        FormatRequest(packed=PackedMemories([ScoredMemory(text, text, text)]), nonce="N"),
        FormatRequest(packed=PackedMemories([ScoredMemory(text, "factual", "a")]), nonce="N"),
    ]


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("token", KNOWN + OWN)
def test_a_token_is_warned_of_and_escaped_wherever_it_is(token, wrap):
    options = {"control_tokens": OWN, "wrap_tool_results": wrap}
    default, hardened = ContextFormatter(**options), ContextFormatter(harden=True, **options)
    for request in everywhere(f"x{token}y"):
        result = default.format(request)
        assert result == hardened.format(request)
        assert token not in result.assembled_context
        assert f"x{token}y" in html.unescape(result.assembled_context)
        is_escaped_anyway = request.packed and token.startswith("<")
        codes = {warning.code for warning in result.warnings}
        assert codes == (set() if is_escaped_anyway else {"forged_structure"})


@pytest.mark.parametrize("text", [*OWN, "<YOUR_TOKEN>", "[|1; 2|]", "a[i]~b", "[unused]", "aXb"])
def test_text_like_a_token_is_ordinary_unless_it_is_listed(text):
    request = FormatRequest(recent_messages=[Message("user", text)], harden=True)
    result = ContextFormatter(control_tokens=["a.b"] if text == "aXb" else []).format(request)
    assert (result.assembled_context, result.warnings) == (f"user: {text}", ())


@given(st.lists(st.text("<[ab", min_size=1, max_size=4), max_size=8), st.text("<[ab", max_size=12))
def test_any_list_of_tokens_finds_exactly_its_members(tokens, text):
    formatter = ContextFormatter(harden=True, control_tokens=tokens)
    result = formatter.format(FormatRequest(tool_schemas=[text]))
    assert bool(result.warnings) == any(token in text for token in tokens)
    assert not any(token in result.assembled_context for token in tokens)
    assert html.unescape(result.assembled_context) == text


def test_our_own_markup_is_never_taken_for_a_token():
    request = FormatRequest(packed=PackedMemories([ScoredMemory("m", None, "EOS")]), nonce="EOS")
    result = ContextFormatter(harden=True, control_tokens=["EOS"]).format(request)
    assert (
        result.sections["memories"] == '<ibex_memory nonce="EOS" id="m">\n&#69;OS\n</ibex_memory>'
    )


@pytest.mark.parametrize("tokens", ["</s>", [""], [" "], [1], ["a" * 129]])
def test_a_bad_list_of_tokens_is_refused(tokens):
    with pytest.raises(ValueError, match="control tokens must be"):
        ContextFormatter(control_tokens=tokens)
