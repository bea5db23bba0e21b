"""Generators that dwell on what is likely to break a formatter."""

import json

from hypothesis import strategies as st

_PIECES = [
    *("<ibex_memory", "</ibex_memory>", '<IBEX_Memory nonce="N">', "<", "/", "ibex_memory", "N"),
    *("\n", "\r", "\r\n", "\u2028", "\u2029", "\x0b", "\x0c", "\x1c", "\x85"),
    *("system:", "user: ", "Assistant:", "sys", "tem:", "&", "&amp;", "&#10", ">", '"', "'"),
    *("\x00", "\u202e", "\U000e0041", "\U0001f3f4", "é", "날", "🙂", " "),
]
hostile_text = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=12).map("".join)
labels = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=8)

_KEYS = st.sampled_from(
    [
        *("role", "content", "type", "text", "id", "name", "input", "arguments", "function"),
        *("tool_calls", "toolCalls", "tool_call_id", "tool_use_id", "function_call", "refusal"),
        *("hit", "memory_id", "memoryId", "category", "memories", "harden", "manifest", "audio"),
        *("custom", "other", "", "\ud83d", "{x}"),
    ]
)
_WORDS = st.sampled_from(["user", "text", "tool_use", "tool_result", "refusal", "\udc00", ""])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _WORDS | hostile_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)


def _near(**fields):
    """Objects that mostly have the right fields, with anything at all in some of them."""
    mostly_right = {
        name: st.integers(0, 7).flatmap(lambda roll, right=right: right if roll else json_values)
        for name, right in fields.items()
    }
    return st.fixed_dictionaries(mostly_right) | st.fixed_dictionaries({}, optional=mostly_right)


def _few(items):
    return st.lists(items, max_size=2)


_text = hostile_text | _WORDS
_call = _near(id=_text, name=_text, arguments=json_values)
_text_part = _near(type=_WORDS, text=_text)
_part = (
    _text_part
    | _near(type=st.just("tool_use"), id=_text, name=_text, input=json_values)
    | _near(type=st.just("tool_result"), tool_use_id=_text, content=_text | _few(_text_part))
)
_turn = _near(role=_WORDS | labels, content=_text | _few(_part)) | _near(
    role=_WORDS, toolCalls=_few(_call | _near(function=_call)), tool_call_id=_text
)
_memory = _near(id=labels | st.integers(), category=labels | _WORDS, content=_text)
_memories = _few(_memory | _near(hit=_memory))
_options = _near(harden=st.booleans(), manifest=st.booleans())
nearly_requests = st.one_of(
    _near(messages=_few(_turn), options=_options),
    _near(memories=_memories, options=_options, nonce=st.just("N")),
    _near(packed=_near(memories=_memories), directive=_text | _near(content=_text)),
    _near(tools=_few(json_values), metadata=st.dictionaries(_KEYS, json_values, max_size=2)),
    json_values,
)

OPENER, CLOSER = '<ibex_memory nonce="N">\n', "\n</ibex_memory>"
OWN_TOKENS = ["### Human", "🔚", "never"]  # the last can seem to start inside the escape \n
TOKENS = ["<|im_end|>", "[INST]", "[e~[", "]~b]", *OWN_TOKENS[:2]]
_TO_QUOTE = [
    *_PIECES,
    *TOKENS,
    OPENER,
    CLOSER,
    "\\",
    "\\u003c",
    "\x7f",
    "\u200b" * 2,
    "ever",
    "\x1b[0m",
]
_forged = st.lists(st.sampled_from(_TO_QUOTE), min_size=1, max_size=6).map("".join)
_json_text = st.builds(
    lambda text, indent: json.dumps({text: [text, 1.5]}, indent=indent, ensure_ascii=False),
    _forged,
    st.sampled_from([None, 2, "\t"]),
)
# What someone who knows the nonce might plant.
outside_text = (
    _forged | _json_text | (_forged | _json_text).map(lambda text: OPENER + text + CLOSER)
)
