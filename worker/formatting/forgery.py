"""Text that imitates structure: a turn, a marker, a memory tag or a chat template's control token.

Each `defuse_*` function writes the first character of an imitation as an entity, so a text holds
one exactly if defusing changes it. No imitation spans two lines.
"""

import re

from .text import HIDDEN, LINE_BREAKS, ZERO_WIDTH, remove_hidden

_SPACES = "\t \xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_OTHER_INVISIBLE = "\xad\u061c\u115f\u1160\u17b4\u17b5\u200e\u200f\u206a-\u206f\u3164\uffa0"
# A gap holds no `<` and no line break. A match starts at those, so it would take quadratic time.
_GAP = f"[{_SPACES}{HIDDEN}{ZERO_WIDTH}{_OTHER_INVISIBLE}]*+"
_BAR = "[|\uff5c]"
_TOKEN_NAME = r"[\w\u2581.:/-]{1,64}+"

# What follows the first character of each.
_TAG_REST = f"{_GAP}(?:/{_GAP})?(?i:{_GAP.join('ibex_memory')})"
_ANGLE_TOKEN_REST = (
    f"{_BAR}{_TOKEN_NAME}{_BAR}?>|{_TOKEN_NAME}{_BAR}>|</?SYS>>"
    r"|/?(?:(?:start|begin|end)_of_\w{1,32}|[be]os|tool_call|tool_response)>"
)
_SQUARE_TOKEN_REST = (
    r"/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|THINK|gMASK)\]"
)
_MARKER_REST = r"tool_call |tool_result[ \]]|name="

_TAG = re.compile(f"<(?={_TAG_REST})")
_TAG_OR_ANGLE_TOKEN = re.compile(f"<(?={_TAG_REST}|{_ANGLE_TOKEN_REST})")
_SQUARE_TOKEN = re.compile(rf"\[(?={_SQUARE_TOKEN_REST})")
_MARKER_OR_SQUARE_TOKEN = re.compile(rf"\[(?={_MARKER_REST}|{_SQUARE_TOKEN_REST})")
_MARKER_AT_LINE_START = re.compile(rf"(?<![^{LINE_BREAKS}])({_GAP})\[(?={_MARKER_REST})")
_ENDS_A_MARKER = re.compile(rf"[\[\]{LINE_BREAKS}]")
# The lookahead only saves time. U+017F is a long s, which matches s when case is ignored.
_TURN = re.compile("\n(?=[ADHSTUadhstu\u017f])(?i:system|developer|user|human|assistant|tool):")


def holds_tag(text: str) -> bool:
    return any(_TAG.search(view) for view in (text, remove_hidden(text)))


def defuse_tags(text: str) -> str:
    """For text that keeps its hidden characters. If they still disguise a tag, no `<` is left."""
    text = _TAG.sub("&lt;", text)
    return text.replace("<", "&lt;") if holds_tag(text) else text


def defuse_memory(text: str) -> str:
    """A memory's `<` is always escaped, which leaves only the square tokens."""
    return _SQUARE_TOKEN.sub("&#91;", text) if "[" in text else text


def defuse_tool(text: str) -> str:
    if "<" in text:
        text = _TAG_OR_ANGLE_TOKEN.sub("&lt;", text)
    return _SQUARE_TOKEN.sub("&#91;", text) if "[" in text else text


def defuse_turn_text(text: str) -> str:
    if "<" in text:
        text = _TAG_OR_ANGLE_TOKEN.sub("&lt;", text)
    if "[" in text and _MARKER_OR_SQUARE_TOKEN.search(text):
        text = _SQUARE_TOKEN.sub("&#91;", _MARKER_AT_LINE_START.sub(_defused_marker, text))
    return text


def _defused_marker(found: re.Match[str]) -> str:
    return f"{found[1]}&#91;"


def defuse_label(text: str) -> str:
    """For an id, a name or a type, which is written inside a marker."""
    return defuse_tool(_ENDS_A_MARKER.sub(lambda found: f"&#{ord(found[0])};", text))


def may_end_a_marker(label: str) -> bool:
    return "[" in label or "]" in label or not label.isprintable()


def forges_turn(text: str) -> bool:
    # One kind of line break gives the pattern a literal to skip to.
    text = text.replace("\r", "\n").replace("\u2028", "\n").replace("\u2029", "\n")
    return _TURN.search(text) is not None
