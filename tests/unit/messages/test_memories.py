"""Which memories each turn of a view shows."""

import json
import re

import pytest

from ibex_formatter.messages.memory import Memory
from tests.support.conversations import OPENAI
from tests.support.replies import compact_block, reply_to, view, warned

user, answer, call, result = OPENAI
PICTURE = {"type": "image_url", "image_url": {"url": "cat"}}
BLOCK = compact_block('"m_1"')


class Caller:
    """Keeps the state, and returns the memories that each message shows."""

    def __init__(self, **options):
        self.options, self.kept = options, {}

    def __call__(self, *history, **fields):
        self.reply = view(*history, **self.kept, **self.options, **fields)
        self.kept = {"state": self.reply["view"]["state"]}
        return [re.findall(r"m_\w+", json.dumps(item)) for item in self.reply["view"]["messages"]]


def exchanges(*texts):
    """These user turns, each but the last answered with its own words."""
    return [turn for text in texts for turn in (user(text), answer(f"On {text}."))][:-1]


LOOP = [user("a"), call("c"), result("c", "b")]


def said(own_id, text, **attributes):
    return {"id": own_id, "memory": text, **attributes}


def test_until_a_turn_is_answered_it_shows_what_was_last_passed():
    shown = Caller()
    assert shown(user("a")) == [[]]
    shown(user("a"), memories=[said("x", "m_none"), "m_2"])
    assert shown(user("a"), memories=[said("x", "m_peanuts")]) == [["m_peanuts"]]
    assert shown(user("a")) == [["m_peanuts"]]
    assert shown(user("a"), memories=[]) == [[]]


def test_in_a_tool_loop_new_memories_join_the_block_and_replace_older_wordings():
    shown = Caller()
    shown(user("a"), memories=[said("x", "m_old"), "m_1"])
    assert shown(*LOOP, memories=[])[0] == ["m_old", "m_1"]
    assert shown(*LOOP, memories=["m_2", said("x", "m_new")])[0] == ["m_new", "m_1", "m_2"]
    assert (warned(shown.reply), shown.reply["memories_included"]) == ([], 3)


REASONING = [
    answer([{"type": "thinking", "thinking": "Hm.", "signature": "s"}]),
    answer([{"type": "redacted_thinking", "data": "AAAA"}]),
    answer([{"reasoningContent": {"reasoningText": {"text": "Hm."}}}]),
    answer("Looking.") | {"reasoning_content": "Hm."},
    {"type": "reasoning", "summary": []},
    {"role": "reasoning", "content": "Hm."},
    {"type": "ai", "content": "Looking.", "additional_kwargs": {"reasoning_content": "Hm."}},
    {"type": "ai", "data": {"content": "Looking.", "additional_kwargs": {"reasoning": {"id": 1}}}},
    {"role": "model", "parts": [{"text": "Hm.", "thought": True}]},
    {"kind": "response", "parts": [{"part_kind": "thinking", "content": "Hm."}]},
]


@pytest.mark.parametrize("reasoning", REASONING)
def test_after_the_models_reasoning_new_memories_wait_for_the_next_turn(reasoning):
    shown, loop = Caller(), [user("a"), reasoning, *LOOP[1:]]
    shown(user("a"), memories=["m_1"])
    shown(*loop, memories=["m_1"])
    assert warned(shown.reply) == []
    assert shown(*loop, memories=["m_2"])[0] == ["m_1"]
    assert warned(shown.reply) == [("memory_deferred", "memories")]
    last = shown(*loop, answer("Ok."), user("b"))
    assert (last[0], last[-1], warned(shown.reply)) == (["m_1"], ["m_2"], [])


@pytest.mark.parametrize("passed", [[], ["m_peanuts"]])
def test_a_memory_that_waits_gives_way_to_the_next_turns_own(passed):
    shown, loop = Caller(), [user("a"), REASONING[0], *LOOP[1:]]
    shown(user("a"))
    shown(*loop, memories=["m_none"])
    assert shown(*loop, answer("Ok."), user("b"), memories=passed)[-1] == passed


def test_a_prefill_is_no_answer():
    shown = Caller()
    shown(user("a"), answer("{"), memories=["m_none"])
    assert shown(user("a"), answer("{"), memories=["m_peanuts"]) == [["m_peanuts"], []]


def test_a_results_document_is_no_user_turn_for_having_a_title():
    source = {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}
    found = {"type": "tool_result", "tool_use_id": "c", "content": "b"}
    results = user([found, {"type": "document", "title": "T", "source": source}])
    assert Caller()(user("a"), call("c"), results, memories=["m_1"]) == [["m_1"], [], []]


def test_forgetting_a_new_wording_leaves_no_older_one():
    shown = Caller()
    shown(user("a"), memories=[said("x", "m_old")])
    passed = [said("x", "m_new")]
    assert shown(*exchanges("a", "b"), memories=passed, forget=["m_new"]) == [[], [], []]


def test_a_block_that_is_fed_back_with_a_cache_mark_leaves_no_empty_part():
    marked = {"type": "text", "text": BLOCK, "cache_control": {"type": "ephemeral"}}
    [turn] = view(user([PICTURE, marked]))["view"]["messages"]
    assert turn["content"] == [PICTURE, {"type": "text", "text": BLOCK}]


def test_a_compaction_with_no_summary_replaces_nothing():
    shown, failed = Caller(), answer([{"type": "compaction", "content": None}])
    shown(user("a"), memories=["m_1"])
    assert shown(user("a"), failed, user("b"), memories=["m_1"]) == [["m_1"], [], []]


def test_with_no_state_reasoning_does_not_change_the_block():
    first, second = (view(*h, memories=["m_1"]) for h in ([user("a")], [user("a"), REASONING[0]]))
    assert (second["view"]["messages"][0], warned(second)) == (first["view"]["messages"][0], [])


def test_an_item_that_sets_an_option_answers_nothing():
    shown, option = Caller(), {"type": "configuration_update", "reasoning": {"effort": "low"}}
    shown(user("a"), option, memories=["m_1"])
    assert shown(user("a"), option, memories=["m_2"]) == [["m_2"], []]


def test_with_no_user_turn_memories_are_warned_of():
    assert warned(view(answer("Hello."), memories=["m_1"])) == [("part_omitted", "memories")]


def test_a_results_own_picture_makes_no_user_turn():
    parts = [{"functionResponse": {"name": "f", "response": {}}}, {"inlineData": {"data": "AAAA"}}]
    assert Caller()(*LOOP[:2], {"parts": parts}, memories=["m_1"]) == [["m_1"], [], []]


def test_records_that_differ_only_in_a_number_are_both_shown():
    shown = Caller(memory_attributes=["total"])
    orders = [said("x", "m_order", total=12), said("y", "m_order", total=36)]
    assert shown(user("a"), memories=orders) == [["m_order", "m_order"]]
    assert shown(*exchanges("a", "b"), memories=[said("x", "m_order", total=13)])[2] == ["m_order"]


def test_a_line_is_not_repeated_within_a_block_and_stays_while_any_id_has_it():
    shown = Caller()
    assert shown(user("a"), memories=[said("x", "m_1"), said("y", "m_1")]) == [["m_1"]]
    assert shown.reply["memories_included"] == 1
    assert shown(*LOOP, forget=["x"])[0] == ["m_1"]


@pytest.mark.parametrize("ids", [[None] * 3, "xyz"])
def test_a_fact_that_changes_back_ends_on_the_right_value_with_no_id_or_a_new_one(ids):
    shown = Caller()
    for number, (own_id, seat) in enumerate(
        zip(ids, ["m_aisle", "m_window", "m_aisle"], strict=True)
    ):
        last = shown(*exchanges(*"abc"[: number + 1]), memories=[said(own_id, seat)])
    assert last[::2] == [["m_aisle"], ["m_window"], ["m_aisle"]]


def test_an_update_whose_turn_is_gone_is_shown_again():
    shown = Caller()
    shown(user("a"), memories=[said("x", "m_elm")])
    shown(*exchanges("a", "b"), memories=[said("x", "m_oak")])
    assert shown(*exchanges("a", "c"), memories=[])[::2] == [["m_elm"], ["m_oak"]]
    assert shown(user("a")) == [["m_oak"]]


def test_forgetting_the_newest_text_leaves_no_older_wording_but_not_the_reverse():
    for text, left in [("m_oak", [[], []]), ("m_elm", [[], ["m_oak"]])]:
        shown = Caller()
        shown(user("a"), memories=[said("x", "m_elm")])
        shown(*exchanges("a", "b"), memories=[said("x", "m_oak")])
        assert shown(*exchanges("a", "b"), forget=[text])[::2] == left


def test_forget_outranks_what_is_passed_and_a_position_is_no_id():
    shown = Caller()
    assert shown(user("a"), memories=["m_1", said(1, "m_2")], forget=["1"]) == [["m_1"]]


def test_trimming_changes_no_answered_turn():
    shown = Caller()
    shown(user("a"), memories=["m_1"])
    shown(*exchanges("a", "b"), memories=["m_1", "m_2"])
    assert shown(*exchanges("b", "c"), memories=["m_1", "m_2"])[::2] == [["m_2"], ["m_1"]]


@pytest.mark.parametrize("extra", [PICTURE, {"type": "text", "text": "It is 10:00."}])
def test_a_turn_that_loses_a_note_or_a_picture_keeps_its_memories(extra):
    shown, words = Caller(), {"type": "text", "text": "a"}
    shown(user([words, extra]), memories=["m_1"])
    assert shown(user([words]), answer("Ok."), user("b"), memories=[])[0] == ["m_1"]


def test_the_same_words_before_a_prefill_are_a_new_turn():
    shown, prefill, history = Caller(), answer("Narrator:"), []
    for number in range(4):
        history = [*history[-2:], user("Go on.")]
        last = shown(*history, prefill, memories=[f"m_{number}"])
        history.append(answer(f"Part {number}."))
    assert last == [["m_2"], [], ["m_3"], []]


def test_a_memory_is_shown_once_whatever_its_score_but_again_with_another_attribute():
    shown = Caller(memory_attributes=["score", "since"])
    shown(user("a"), memories=[{"text": "m_1", "score": 0.9, "since": "2026-03-01"}])
    again = shown(
        *exchanges("a", "b"), memories=[{"text": "m_1", "score": 1, "since": "2026-03-01"}]
    )
    assert (again, shown.reply["memories_included"]) == ([["m_1"], [], []], 0)
    later = shown(*exchanges("a", "b", "c"), memories=[{"text": "m_1", "since": "2026-04-01"}])
    assert later[-1] == ["m_1"]


def test_a_value_that_changes_back_is_shown_again():
    shown, texts = Caller(), ["a", "b", "c", "d"]
    for number, city in enumerate(["m_lisbon", "m_porto", "m_lisbon", "m_lisbon"], 1):
        last = shown(*exchanges(*texts[:number]), memories=[{"id": "home", "memory": city}])
    assert last[::2] == [["m_lisbon"], ["m_porto"], ["m_lisbon"], []]


def test_chunks_that_share_an_id_do_not_replace_each_other():
    shown, chunks = Caller(), [{"id": "doc", "text": "m_3"}, {"id": "doc", "text": "m_4"}]
    shown(user("a"), memories=["m_1", *chunks])
    shown(*exchanges("a", "b"), memories=["m_2", *chunks])
    last = shown(*exchanges("a", "b", "c"), memories=["m_1", *chunks])
    assert last[::2] == [["m_1", "m_3", "m_4"], ["m_2"], ["m_1"]]


def test_turns_that_are_all_alike_keep_their_own_memories():
    shown, history = Caller(), []
    for number in range(4):
        last = shown(*history, user("go"), memories=[f"m_{number}"])
        history += [user("go"), answer("Ok.")]
    assert last[::2] == [["m_0"], ["m_1"], ["m_2"], ["m_3"]]


def test_the_words_of_a_trimmed_turn_make_a_new_turn():
    shown = Caller()
    shown(user("yes"), memories=["m_1"])
    shown(*exchanges("yes", "b"), memories=["m_2"])
    assert shown(*exchanges("b", "yes"), memories=["m_3"]) == [["m_2"], [], ["m_3"]]


def test_the_words_of_an_abandoned_turn_make_a_new_turn_after_other_words():
    shown = Caller()
    shown(*exchanges("a", "yes"), memories=["m_1"])
    assert shown(*exchanges("b", "yes"), memories=["m_2"])[-1] == ["m_2"]


def test_a_regenerated_turn_keeps_its_memories_if_none_are_passed():
    shown = Caller()
    shown(user("a"), memories=["m_1"])
    shown(*exchanges("a", "b"), memories=["m_2"])
    assert shown(user("a")) == [["m_1"]]


def test_a_turn_is_known_whatever_its_ids_marks_and_form():
    shown = Caller()
    shown(user("a"), memories=["m_1"])
    marked = {"type": "text", "text": "a", "cache_control": {"type": "ephemeral"}}
    assert shown(user([marked]) | {"id": "7"}, answer("Ok."), user("b"))[0] == ["m_1"]


def test_turns_that_differ_only_in_their_media_are_told_apart():
    shown, other = Caller(), {"type": "image_url", "image_url": {"url": "car"}}
    shown(user([PICTURE]), memories=["m_1"])
    assert shown(user([other]), memories=["m_2"]) == [["m_2"]]
    assert shown(user([PICTURE])) == [["m_1"]]


@pytest.mark.parametrize(("newer", "kept"), [(199, ["m_1"]), (200, [])])
def test_the_newest_200_absent_turns_are_kept(newer, kept):
    shown = Caller()
    shown(user("a"), memories=["m_1"])
    shown(answer("Hello."), *exchanges(*map(str, range(newer))), memories=[])
    shown(user("b"))
    assert shown(user("a")) == [kept]


def test_a_summary_in_the_middle_of_a_tool_loop_inherits_the_memories():
    shown = Caller()
    shown(user("a"), memories=["m_1"])
    assert shown(user("So far: a."), call("c"), result("c", "b"))[0] == ["m_1"]


@pytest.mark.parametrize(
    "compaction",
    [
        answer([{"type": "compaction", "content": "They said a."}]),
        {"type": "compaction", "encrypted_content": "AAAA"},
        {"kind": "response", "parts": [{"part_kind": "compaction", "content": "They said a."}]},
        answer(
            [
                {
                    "type": "text",
                    "text": "a",
                    "providerOptions": {"anthropic": {"type": "compaction"}},
                }
            ]
        ),
    ],
)
def test_a_memory_is_shown_again_after_a_compaction(compaction):
    shown = Caller()
    shown(user("a"), memories=["m_1"])
    assert shown(user("a"), compaction, user("b"), memories=["m_1"]) == [["m_1"], [], ["m_1"]]


def test_memories_that_a_compaction_drops_in_a_tool_loop_are_warned_of():
    compaction = {"type": "compaction", "encrypted_content": "AAAA"}
    reply = view(user("a"), compaction, call("c"), result("c", "b"), memories=["m_1"])
    assert warned(reply) == [("memory_deferred", "memories")]


def test_memories_join_the_parts_that_vercel_4_sends_in_place_of_the_content():
    [turn] = view(user("a") | {"parts": [{"type": "text", "text": "a"}]}, memories=["m_1"])["view"][
        "messages"
    ]
    assert turn["parts"] == [{"type": "text", "text": f"{BLOCK}\n\na"}]


def test_a_turn_with_a_tag_is_known_when_it_is_fed_back():
    first = view(user("a <ibex_memory>"), memories=["m_1"])["view"]
    assert view(*first["messages"], state=first["state"])["view"] == first


def test_forgetting_by_id_or_text_leaves_no_trace_in_any_turn():
    shown = Caller()
    shown(user("a"), memories=[{"id": 7, "text": "m_1"}, "m_2", "m_3"])
    assert shown(user("b"), memories=["m_2", "m_4"], forget=[7, "m_2"]) == [["m_4"]]
    assert shown(user("a")) == [["m_3"]]


def pydantic_ai(content, part_kind="user-prompt"):
    return {"kind": "request", "parts": [{"part_kind": part_kind, "content": content}]}


@pytest.mark.parametrize(
    ("turn", "media", "part"),
    [
        (user, PICTURE, {"type": "text", "text": BLOCK}),
        (user, {"type": "input_audio", "input_audio": {}}, {"type": "text", "text": BLOCK}),
        (user, {"type": "input_image", "file_id": "f"}, {"type": "input_text", "text": BLOCK}),
        (user, {"type": "input_audio", "file_id": "f"}, {"type": "input_text", "text": BLOCK}),
        (user, {"image": {"format": "png"}}, {"text": BLOCK}),
        (user, {"guardContent": {"text": {"text": "Rome is in Italy."}}}, {"text": BLOCK}),
        (lambda parts: {"parts": parts}, {"inlineData": {"data": "AAAA"}}, {"text": BLOCK}),
        (pydantic_ai, {"kind": "image-url", "url": "cat"}, BLOCK),
    ],
)
def test_a_turn_with_no_words_gains_a_part_once_even_if_it_is_fed_back(turn, media, part):
    first = view(turn([media]), memories=["m_1"])["view"]
    assert first["messages"] == [turn([media, part])]
    again = view(*first["messages"], state=first["state"])
    assert (again["view"], warned(again)) == (first, [("already_viewed", "messages")])


def test_a_frameworks_own_remark_is_no_user_turn():
    history = [pydantic_ai("a"), answer("b"), pydantic_ai("Try again.", "retry-prompt")]
    assert Caller()(*history, memories=["m_1"]) == [["m_1"], [], []]


def test_a_stored_block_becomes_its_turns_memories_and_stays_forgotten():
    shown, block = Caller(), compact_block('"m_0"', '{"category":"a","text":"m_1","since":"May"}')
    stored = [user(f"{block}\n\na"), call("c"), result("c", compact_block('"b"')), user("c")]
    shown(*stored)
    assert shown.reply["view"]["messages"] == [*stored[:2], result("c", '"b"'), user("c")]
    assert warned(shown.reply) == [("already_viewed", "messages")]
    assert shown(*stored, forget=["m_0"])[0] == shown(*stored)[0] == ["m_1"]


def test_memories_that_are_shown_again_and_again_stop_at_the_size_of_a_reply():
    shown, compaction = Caller(), {"type": "compaction"}
    history = [item for number in range(20) for item in (compaction, user(str(number)))]
    for end in range(2, len(history) + 1, 2):
        shown(*history[:end], memories=["a" * 1000])
    request = {"messages": history, **shown.kept, "options": {"view": True}}
    assert "trim or summarise" in reply_to(request, max_reply_bytes=9000)["error"]["message"]


def test_a_kept_memory_shows_no_text_in_its_repr():
    assert "secret" not in repr([Memory("secret", "secret", "secret", (("a", "secret"),))])
