import json

import pytest
from pydantic import BaseModel

from ibex_formatter.client import BlockingFormatterClient
from tests.support.replies import NOTICE, accepted, block, memory, reply_to

VERTEX = {"name": "projects/1/memories/2", "fact": "x", "scope": {"user_id": "ana"}}
AGENTCORE = {"memoryRecordId": "r", "content": {"text": "x"}, "namespaces": ["/users/ana"]}
QUESTION = [{"role": "user", "content": "Where?"}]


def section(*memories, **options):
    reply = accepted({"nonce": "N", "memories": list(memories), "options": options})
    assert reply["warnings"] == []
    return reply["assembled_context"].removeprefix(f"{NOTICE}\n\n")


def tagged(attributes, body="x"):
    return f'<ibex_memory nonce="N" {attributes}>\n{body}\n</ibex_memory>'


@pytest.mark.parametrize(
    ("item", "memory_id", "body"),
    [
        ("x", "1", "x"),
        ({"id": "a", "memory": "x", "hash": "h", "categories": ["food"]}, "a", "x"),
        ({"id": None, "pageContent": "x", "type": "Document"}, "1", "x"),
        ({"id": ["Document"], "type": "constructor", "kwargs": {"page_content": "x"}}, "1", "x"),
        ({"key": "k", "value": {"é": [float("nan"), "<"]}}, "k", '{"é":[NaN,"&lt;"]}'),
        ({"uuid": "u", "key": "k", "fact": "x", "name": "LIKES"}, "u", "x"),
        ({"node": {"id_": "n", "text": "x"}, "score": 0.5}, "n", "x"),
        ({"content": "", "text": "x", "value": "later"}, "1", "x"),
        ({"id": 7, "score": 0.9, "payload": {"page_content": "x"}, "vector": None}, "7", "x"),
        ({"uuid": "u", "metadata": {"distance": 0.1}, "properties": {"text": "x"}}, "u", "x"),
        ({"_score": 0.9, "fields": {"chunk_text": "x"}}, "1", "x"),
        ({"id": "p", "values": [], "metadata": {"document": "x"}}, "p", "x"),
        ({"text": "x", "payload": {"text": "y"}}, "1", "x"),
        ({"_id": "p", "_score": 0.9, "fields": {"chunk_text": "x"}}, "p", "x"),
        ({"_id": {"$oid": "a"}, "text": "x"}, "1", "x"),
        ({"_id": "a" * 257, "text": "x"}, "1", "x"),
        ({"key": "two\nlines", "_id": 7, "text": "x"}, "7", "x"),
        (AGENTCORE, "r", "x"),
        ({"memory_record_id": "r", "content": {"text": "x"}}, "r", "x"),
        ({"content": {"text": ""}}, "1", ""),
        ({"content": {"text": "x", "lang": "en"}}, "1", '{"text":"x","lang":"en"}'),
        ({"content": {"text": 5}}, "1", '{"text":5}'),
        ({"value": {"text": "x"}}, "1", '{"text":"x"}'),
        ({"memory": VERTEX, "distance": 0.2}, "projects/1/memories/2", "x"),
        ({"hit": {"memory": VERTEX}, "composite_score": 1}, "projects/1/memories/2", "x"),
        ({"id": "outer", "memory": VERTEX}, "outer", "x"),
        ({"id": "outer", "memory": VERTEX | {"uuid": "inner"}}, "inner", "x"),
        ({"memory": {"id": "a", "payload": {"text": "x"}}}, "a", "x"),
        ({"memory": VERTEX, "content": "y"}, "1", "y"),
        ({"id": "a", "memory": {"name": "Rex", "age": 3}}, "a", '{"name":"Rex","age":3}'),
        ({"memory": {"value": 70, "unit": "kg"}}, "1", '{"value":70,"unit":"kg"}'),
        ({"memory": {"fields": {"value": 70}}}, "1", '{"fields":{"value":70}}'),
        ({"memory": {"text": "x", "category": ["a"]}}, "1", '{"text":"x","category":["a"]}'),
        ({"memory": {"text": "x", "id": ""}}, "1", '{"text":"x","id":""}'),
    ],
)
def test_stores_results_as_they_come(item, memory_id, body):
    assert section(item) == tagged(f'id="{memory_id}"', body)


@pytest.mark.parametrize(
    ("item", "path"),
    [
        ({"summary": "On seats.", "body": "Prefers the aisle."}, "body"),
        (memory() | {"details": "Prefers the aisle."}, "details"),
        ({"payload": {"summary": "On seats.", "body": "Prefers the aisle."}}, "payload.body"),
        ({"memory": {"fact": "x", "body": "Prefers the aisle."}}, "memory.body"),
        ({"memory": {"fact": "x"}, "body": "Prefers the aisle."}, "body"),
    ],
)
def test_longer_prose_beside_the_text_is_warned_of_unless_it_is_shown(item, path):
    warning = {"code": "part_omitted", "path": f"memories[0].{path}"}
    assert accepted({"memories": [item]})["warnings"] == [warning]
    assert "Prefers the aisle." in section(item, memory_attributes=["body", "details"])


def test_memories_with_no_category_come_last_and_keep_their_ranking():
    items = [{"id": 2, "text": "x"}, "x", memory("z", "zoo"), {"id": 1, "text": "x"}, memory()]
    blocks = [block(), block("z", "zoo"), *(tagged(f'id="{n}"') for n in (2, 2, 1))]
    assert section(*items) == "\n".join(blocks)
    reply = reply_to({"memories": ["x"], "options": {"manifest": True}})
    assert reply["manifest"]["memories"][0]["category"] == ""


def test_attributes_come_in_the_listed_order_from_the_memory_or_its_metadata():
    node = memory() | {
        "createdAt": 1.5,
        "tags": ["a", 1],
        "metadata": {"source": 'a\n"\0b', "ok": True},
    }
    names = ["source", "tags", "score", "ok", "absent", "created_at", "source"]
    assert section({"node": node, "score": 0}, memory_attributes=names) == tagged(
        'id="m" category="factual" source="a &quot; b" score="0" ok="true" created_at="1.5"'
    )


@pytest.mark.parametrize("names", [["id"], ["Source"], ["a\n"], ["a" * 65], [1], "a", ["a"] * 17])
def test_bad_attribute_names_are_refused(names):
    error = reply_to({"options": {"memory_attributes": names}})["error"]
    assert error["code"] == "invalid_request"
    assert error["details"][0]["path"].startswith("options.memory_attributes")


def test_warnings_name_the_stores_own_keys():
    reply = reply_to(
        {"memories": [{"node": {"id_": "n", "text": "\0"}}, {"uuid": "n", "fact": ""}, "\0"]}
    )
    paths = ["memories[0].node.text", "memories[1].uuid", "memories[2]"]
    assert [warning["path"] for warning in reply["warnings"]] == paths


@pytest.mark.parametrize(("key", "value"), [("body", "x"), ("node", {"text": "x"})])
def test_text_beside_an_empty_memory_is_reported(key, value):
    warnings = accepted({"memories": [{"content": "", key: value}]})["warnings"]
    assert warnings == [{"code": "part_omitted", "path": f"memories[0].{key}"}]


@pytest.mark.parametrize(
    "item",
    [
        {"id": "m", "memory": "", "chunk": "x"},
        {"uuid": "m", "summary": "x"},
        {"node": {"id_": "m", "text_resource": {"text": "x", "mimetype": "text/plain"}}},
        {"node": {"id_": "m", "text": "x"}, "summary": "other"},
    ],
)
def test_chunks_and_nodes(item):
    assert section(item) == tagged('id="m"')


@pytest.mark.parametrize(
    ("item", "path"),
    [
        ({"id": "m", "memory": None, "hash": "a"}, "memories[0]"),
        ({"hit": {"content": None}, "category": "factual"}, "memories[0].hit"),
        ({"node": {"text_resource": {"text": None}}}, "memories[0].node"),
        ({"content": {"text": None}}, "memories[0]"),
        ({"memory": {"fact": None}}, "memories[0].memory"),
        ({"memory": {"name": "m", "scope": {"user_id": "ana"}}}, "memories[0].memory"),
    ],
)
def test_a_hit_with_null_text_is_skipped_and_the_next_keeps_its_number(item, path):
    reply = accepted({"nonce": "N", "memories": [item, "x"]})
    assert reply["assembled_context"] == f"{NOTICE}\n\n" + tagged('id="2"')
    assert reply["warnings"] == [{"code": "part_omitted", "path": path}]
    assert reply["memories_included"] == 1


def test_an_attribute_may_be_in_the_value():
    item = {"key": "m", "value": {"source": "web"}}
    assert 'id="m" source="web"' in section(item, memory_attributes=["source"])


@pytest.mark.parametrize(
    ("namespace", "written"),
    [(["ana", "allergies"], ' namespace="ana/allergies"'), ([], ""), ([["a"]], "")],
)
def test_a_list_of_strings_is_an_attribute(namespace, written):
    item = {"namespace": namespace, "key": "k", "value": "x"}
    assert section(item, memory_attributes=["namespace"]) == tagged(f'id="k"{written}')


@pytest.mark.parametrize(
    ("fields", "listed", "written"),
    [
        ({"invalid_at": "May", "expired_at": "June"}, [], ' invalid_at="May"'),
        ({"invalidAt": "May"}, [], ' invalid_at="May"'),
        ({"invalid_at": None, "expiredAt": "June"}, [], ' expired_at="June"'),
        ({"invalid_at": "", "expired_at": 0}, [], ""),
        ({"metadata": {"invalid_at": 1700000000}}, [], ' invalid_at="1700000000"'),
        ({"invalid_at": '"\n<'}, [], ' invalid_at="&quot; &lt;"'),
        ({"invalid_at": "May", "by": "a"}, ["by"], ' by="a" invalid_at="May"'),
        ({"invalid_at": "May", "by": "a"}, ["invalid_at", "by"], ' invalid_at="May" by="a"'),
        ({"expired_at": "June"}, ["invalid_at"], ' expired_at="June"'),
    ],
)
def test_a_retired_fact_says_so_unasked(fields, listed, written):
    edge = {"uuid": "m", "category": "factual", "fact": "x", "name": "LIVES_IN"}
    for item in (edge | fields, memory() | fields, {"hit": memory() | fields}):
        expected = tagged(f'id="m" category="factual"{written}')
        assert section(item, memory_attributes=listed) == expected


@pytest.mark.parametrize(
    "item",
    [
        {"uuid": "m", "name": "Porto", "summary": "x"},
        {"node": {"uuid": "m", "name": "Porto", "summary": "x"}, "name": "search"},
        {"uuid": "m", "properties": {"name": "Porto", "summary": "x"}},
    ],
)
def test_a_summary_keeps_its_subject(item):
    assert section(item) == tagged('id="m" name="Porto"')


def test_the_compact_markup_and_a_view_show_what_changes_a_meaning():
    node = {"name": "Porto", "summary": "x", "expired_at": "June", "by": "a"}
    line = '\n{"text":"x","by":"a","expired_at":"June","name":"Porto"}\n'
    assert line in section(node, compact=True, memory_attributes=["by"])
    view = BlockingFormatterClient.local().view(QUESTION, memories=[node], memory_attributes=["by"])
    assert line in view.messages[0]["content"]


def test_each_stores_id_can_be_forgotten():
    memories = [AGENTCORE, {"memory": VERTEX}, {"_id": "p", "fields": {"text": "y"}}]
    view = BlockingFormatterClient.local().view
    first = view(QUESTION, memories=memories)
    assert first.messages != QUESTION
    assert view(QUESTION, state=first.state, forget=["r", VERTEX["name"], "p"]).messages == QUESTION


def test_a_memory_under_memory_has_a_category_and_its_own_paths():
    items = [{"memory": VERTEX, "category": "factual"}, {"memory": VERTEX | {"fact": "\0"}}]
    reply = accepted({"nonce": "N", "memories": items})
    assert block(VERTEX["name"]) in reply["assembled_context"]
    paths = {warning["path"] for warning in reply["warnings"]}
    assert paths == {"memories[1].memory.fact", "memories[1].memory.name"}


def test_the_objects_of_vertexs_and_agentcores_sdks():
    class Memory(BaseModel):
        name: str
        fact: str | None = None

    class Retrieved(BaseModel):
        memory: Memory

    class DictWrapper:
        def __getattr__(self, name):
            return AGENTCORE.get(name)

        def items(self):
            return AGENTCORE.items()

    class MessageMeta(type):
        def to_dict(cls, message):
            return json.loads(message.written)

    class Message(metaclass=MessageMeta):
        written = json.dumps({"memory": VERTEX})

    without_fact = Retrieved(memory=Memory(name="b"))
    memories = [
        Retrieved(memory=Memory(name="a", fact="x")),
        without_fact,
        DictWrapper(),
        Message(),
    ]
    reply = BlockingFormatterClient.local().format({"nonce": "N", "memories": memories})
    blocks = [tagged(f'id="{memory_id}"') for memory_id in ("a", "r", VERTEX["name"])]
    assert reply.assembled_context == f"{NOTICE}\n\n" + "\n".join(blocks)
    assert [warning.path for warning in reply.warnings] == ["memories[1].memory"]


@pytest.mark.parametrize("lost", [["Likes tea."], [{"fact": "a"}]])
def test_memories_under_another_key_of_packed_are_never_dropped_in_silence(lost):
    others = {"facts": lost, "ids": ["a b"], "dropped": lost, "path": "by score"}
    error = reply_to({"packed": {"memories": [], **others}})["error"]
    assert "facts is not read" in error["message"]
    reply = reply_to({"packed": {"memories": ["x"], **others}})
    assert reply["warnings"] == [{"code": "part_omitted", "path": "packed.facts"}]


def test_an_empty_text_does_not_hide_the_one_in_the_record():
    reply = reply_to({"memories": [{"id": "1", "text": "", "metadata": {"text": "Aisle."}}]})
    assert "\nAisle.\n" in reply["assembled_context"]
