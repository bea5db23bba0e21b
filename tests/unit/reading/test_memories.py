import pytest

from tests.support.replies import NOTICE, accepted, block, memory, reply_to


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
        "tags": ["a"],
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
        {"uuid": "m", "name": "Porto", "summary": "x"},
        {"node": {"id_": "m", "text_resource": {"text": "x", "mimetype": "text/plain"}}},
        {"node": {"id_": "m", "text": "x"}, "summary": "other"},
    ],
)
def test_chunks_and_graph_nodes(item):
    assert section(item) == tagged('id="m"')


@pytest.mark.parametrize(
    ("item", "path"),
    [
        ({"id": "m", "memory": None, "hash": "a"}, "memories[0]"),
        ({"hit": {"content": None}, "category": "factual"}, "memories[0].hit"),
        ({"node": {"text_resource": {"text": None}}}, "memories[0].node"),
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


@pytest.mark.parametrize("lost", [["Likes tea."], [{"fact": "a"}]])
def test_memories_under_another_key_of_packed_are_never_dropped_in_silence(lost):
    others = {"facts": lost, "ids": ["a b"], "dropped": lost, "path": "by score"}
    error = reply_to({"packed": {"memories": [], **others}})["error"]
    assert "facts is not read" in error["message"]
    reply = reply_to({"packed": {"memories": ["x"], **others}})
    assert reply["warnings"] == [{"code": "part_omitted", "path": "packed.facts"}]
