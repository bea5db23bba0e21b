"""The items of each section, checked and in output order."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, Final

from . import markup, text
from .screening import Screen, all_ordinary
from .types import CATEGORY_ORDER, Directive, Message, ScoredMemory

MAX_ROLE_LENGTH: Final = 64
MAX_LABEL_LENGTH: Final = 256

_COMMON_ROLES = ("user", "assistant", "tool", "system")


def directive_text(directive: Directive | str | None, screen: Screen) -> str:
    if directive is None:
        return ""
    content = directive.content if isinstance(directive, Directive) else directive
    return screen.trusted(content, "directive").strip()


def history_turns(messages: Sequence[Message], screen: Screen) -> list[str]:
    """One `role: content` a turn. Tags stay raw here: whether they may depends on the tools too."""
    ordinary = all_ordinary([message.content for message in messages])
    turns = []
    for index, message in enumerate(messages):
        role, content = message.role, message.content
        if role not in _COMMON_ROLES:
            role = role.strip() if isinstance(role, str) else role
            if not role and not content:
                continue
            role = screen.label(role, f"recent_messages[{index}].role", MAX_ROLE_LENGTH).strip()
        if not ordinary:
            content = screen.content(content, f"recent_messages[{index}].content")
        turn = f"{role}: {content}"
        if text.forges_turn(turn) or markup.holds_tag(turn):
            screen.warn("forged_structure", f"recent_messages[{index}].content")
        turns.append(text.indent_later_lines(turn) if screen.harden else turn)
    return turns


def ordered_memories(memories: Sequence[ScoredMemory], screen: Screen) -> list[ScoredMemory]:
    ordinary = all_ordinary([memory.content for memory in memories]) and _all_plain(
        [memory.memory_id for memory in memories]
    )
    known: dict[str, list[ScoredMemory]] = {category: [] for category in CATEGORY_ORDER}
    unknown: list[ScoredMemory] = []
    ids = set()
    for index, memory in enumerate(memories):
        if not (ordinary and memory.category in CATEGORY_ORDER):
            memory = _screened(memory, f"memories[{index}]", screen)
        if memory.memory_id in ids:
            screen.warn("duplicate_memory", f"memories[{index}].memory_id")
        ids.add(memory.memory_id)
        known.get(memory.category, unknown).append(memory)
    unknown.sort(key=lambda memory: (memory.category, memory.memory_id))
    return list(chain(*known.values(), unknown))


def _all_plain(ids: list[str]) -> bool:
    try:
        printable = "".join(ids).isprintable()
    except TypeError:
        return False
    return printable and all(ids) and max(map(len, ids), default=0) <= MAX_LABEL_LENGTH


def _screened(memory: ScoredMemory, path: str, screen: Screen) -> ScoredMemory:
    memory_id = screen.label(memory.memory_id, f"{path}.memory_id", MAX_LABEL_LENGTH)
    category = screen.label(memory.category, f"{path}.category", MAX_LABEL_LENGTH)
    if (folded := category.strip().lower()) in CATEGORY_ORDER:
        category = folded
    return ScoredMemory(memory_id, category, screen.content(memory.content, f"{path}.content"))


def tool_lines(schemas: Sequence[str | Mapping[str, Any]], screen: Screen) -> list[str]:
    lines = []
    for index, schema in enumerate(schemas):
        path = f"tool_schemas[{index}]"
        if not isinstance(schema, str):
            schema = _schema_json(schema, path, screen)
        if schema and not schema.isspace():
            lines.append(screen.trusted(schema, path))
    return lines


def _schema_json(schema: object, path: str, screen: Screen) -> str:
    if not isinstance(schema, Mapping):
        screen.refuse(path, "must be a string or an object")
        return ""
    try:
        return markup.compact_json(dict(schema))
    except (TypeError, ValueError, RecursionError):
        screen.refuse(path, "must hold only JSON values, and no NaN or infinity")
        return ""
