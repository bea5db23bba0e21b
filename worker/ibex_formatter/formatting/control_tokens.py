"""The special tokens with which chat templates delimit turns, as patterns."""

import re
from collections.abc import Iterable
from itertools import groupby

_MAX_LENGTH = 128
_BAR = "[|\uff5c]"
_NAME = r"[\w\u2581.:/-]{1,64}+"
_AFTER_ANGLE = (
    f"{_BAR}{_NAME}(?:{_BAR}{_NAME}{_BAR}|{_BAR})?>|{_NAME}{_BAR}>"
    r"|/?(?:(?:start|begin|beginning|end)_of_\w{1,32}|[be]os|tool_call|tool_response)>"
    r"|</?SYS>>|/?seed:\w{1,32}>|SPECIAL_\d{1,4}>|[BE]OS_TOKEN>"
)
_AFTER_SQUARE = (
    r"/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|THINK|gMASK)\]"
    r"|\|[A-Za-z_]{3,32}\|\]|unused\d{1,4}\]|e~\["
)


def token_forms(own_tokens: list[str]) -> list[tuple[str, str, str]]:
    """For each form of token: a character that it holds, its first, and a pattern for the rest.

    We know none that looks like ordinary text, such as </s>. Operators list their own model's.
    """
    known = [("<", "<", _AFTER_ANGLE), ("[", "[", _AFTER_SQUARE), ("~", "]", r"~b\]|~!b\[")]
    own = _by_first_character(own_tokens)
    return known + [(first, first, _any_of(rests)) for first, rests in own.items()]


def check_tokens(tokens: Iterable[str]) -> list[str]:
    listed = [""] if isinstance(tokens, str) else list(tokens)  # a lone string is refused
    if all(isinstance(t, str) and t.strip() and len(t) <= _MAX_LENGTH for t in listed):
        return listed
    raise ValueError(f"control tokens must be strings of 1 to {_MAX_LENGTH} characters, not blank")


def _any_of(texts: list[str]) -> str:
    """A pattern in the form of a trie, so that a thousand texts cost little more than one."""
    if "" in texts:
        return ""
    branches = _by_first_character(texts).items()
    return f"(?:{'|'.join(re.escape(first) + _any_of(rests) for first, rests in branches)})"


def _by_first_character(texts: list[str]) -> dict[str, list[str]]:
    groups = groupby(sorted(texts), lambda text: text[0])
    return {first: [text[1:] for text in group] for first, group in groups}
