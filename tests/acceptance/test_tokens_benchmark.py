import secrets

from benchmarks.support.conversations import FORMS, conversations_in, cost_of
from benchmarks.tokens import SHORT_MEMORIES, budget, markup_share
from ibex_formatter import ContextFormatter

CALL = {"id": "c1", "type": "function", "function": {"name": "seats", "arguments": "{}"}}
MESSAGES = [
    {"role": "user", "content": "A seat?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "12A is free."},
    {"role": "assistant", "content": "Take 12A."},
    {"role": "user", "content": "And a meal?"},
]


def test_every_form_carries_the_same_conversation_and_only_two_extend_their_last_call():
    tools = [{"name": "seats", "description": "Lists free seats."}]
    requests = [
        {"directive": "Book flights.", "messages": MESSAGES, "memories": [*texts], "tools": tools}
        for texts in (SHORT_MEMORIES[:4], SHORT_MEMORIES[4:8])
    ]
    conversation = conversations_in(requests, new_share=0.5)[0]
    found = [{memory["content"] for memory in call.memories} for call in conversation.calls]
    assert [len(texts & found[0]) for texts in found] == [4, 4, 2]

    served_whole = set()
    for form, replay in FORMS.items():
        prompts = list(replay(conversation, lambda: secrets.token_urlsafe(16)))
        for text in ("Book flights.", "Lists free seats.", "12A is free.", "a meal?", *found[-1]):
            assert prompts[-1].count(text) == 1, (form, text)
        if cost_of(prompt.encode() for prompt in prompts).uncached == len(prompts[-1]):
            served_whole.add(form)
    assert served_whole == {"Plain text", "View"}


def test_the_cache_serves_the_longest_prefix_of_any_earlier_call():
    assert cost_of([[1, 2, 3], [1, 9, 3], [1, 2, 3, 4]]) == (10, 3 + 2 + 1)


def test_compact_markup_is_counted_exactly_when_a_token_is_a_byte():
    notice = len(ContextFormatter(compact=True).preview_notice() + "\n\n")
    block, line = len(f'<ibex_memory nonce="{"n" * 22}">\n</ibex_memory>'), len('""\n')
    assert budget(str.encode, compact=True)[:3] == [f"{n} ({n})" for n in (notice, block, line)]

    markup = notice + block + line * len(SHORT_MEMORIES)
    total = markup + len("".join(SHORT_MEMORIES))
    share = markup_share(str.encode, compact=True, has_category=False, has_notice=True)
    assert share == f"{markup / total:.1%} of {total:,}"
