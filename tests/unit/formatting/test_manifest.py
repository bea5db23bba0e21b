import html

from hypothesis import given
from hypothesis import strategies as st

from tests.support.replies import NOTICE, block, memory, reply_to
from tests.support.strategies import labels

honest_text = st.text('a <>&"\n\ré날🙂', max_size=12)  # which only a block escapes


def test_offsets_count_utf8_bytes():
    reply = reply_to(
        {
            "messages": [{"role": "user", "content": "날씨"}],
            "tools": ["é"],
            "options": {"manifest": True},
        }
    )
    assert reply["manifest"] == {
        "sections": [
            {"name": "history", "start": 0, "end": 12},
            {"name": "tools", "start": 14, "end": 16},
        ],
        "memories": [],
    }


def test_there_is_no_manifest_unless_asked():
    assert "manifest" not in reply_to({"memories": [memory()]})


@given(
    honest_text,
    st.lists(honest_text, max_size=3),
    st.lists(st.tuples(labels, st.sampled_from(["episodic", "factual"]), honest_text), max_size=4),
    st.lists(labels, max_size=2),
)
def test_offsets_cut_out_exactly_each_section_and_block(directive, turns, memories, tools):
    reply = reply_to(
        {
            "nonce": "N",
            "directive": directive,
            "messages": [{"role": "user", "content": content} for content in turns],
            "memories": [memory(*fields) for fields in memories],
            "tools": tools,
            "options": {"manifest": True},
        }
    )
    memories = sorted(memories, key=lambda fields: fields[1] == "episodic")
    blocks = [block(html.escape(i), c, html.escape(body, quote=False)) for i, c, body in memories]
    notice = NOTICE if directive.strip() or memories else ""
    sections = {
        "directive": "\n".join(filter(None, [directive.strip(), notice])),
        "history": "\n".join(f"user: {content}" for content in turns),
        "memories": "\n".join(blocks),
        "tools": "\n".join(tools),
    }

    def cut(span):
        return reply["assembled_context"].encode()[span["start"] : span["end"]].decode()

    manifest = reply["manifest"]
    assert [(span["name"], cut(span)) for span in manifest["sections"]] == [
        (name, section) for name, section in sections.items() if section
    ]
    assert (cut(manifest["notice"]) if "notice" in manifest else "") == notice
    assert [cut(span) for span in manifest["memories"]] == blocks
    assert [(s["memory_id"], s["category"]) for s in manifest["memories"]] == [
        fields[:2] for fields in memories
    ]
