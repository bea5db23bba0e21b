"""Find the blocks in a history of any format, without the product's readers."""

import json
import re

BLOCK = re.compile(r'<ibex_memory nonce="[^"]+">\n([^<]*)\n</ibex_memory>')


def strings_in(value):
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        return strings_in(list(value.values()))
    if isinstance(value, list):
        return [text for member in value for text in strings_in(member)]
    return []


def block_in(item):
    """The block that leads one of this item's texts, or "". There is never a second."""
    blocks = [found[0] for found in map(BLOCK.match, strings_in(item)) if found]
    assert len(blocks) <= 1
    return "".join(blocks)


def memories_in(block):
    """Each line, decoded."""
    return [json.loads(line) for line in block.split("\n")[1:-1]]


def text_of(memory):
    return memory if isinstance(memory, str) else memory["text"]
