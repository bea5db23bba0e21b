"""The special tokens with which chat templates delimit turns, as patterns."""

import re
from collections.abc import Iterable
from itertools import groupby

_MAX_LENGTH = 128
_BAR = "[|\uff5c]"
_NAME = r"[\w\u2581.:/-]{1,64}+"
# What follows each first character. Tokens that look like ordinary text, such as </s>, are not
# here: operators list their own model's.
_KNOWN = {
    "<": [
        f"{_BAR}{_NAME}(?:{_BAR}{_NAME}{_BAR}|{_BAR})?>|{_NAME}{_BAR}>",
        r"/?(?:(?:start|begin|beginning|end)_of_\w{1,32}|[be]os|tool_call|tool_response)>",
        r"</?SYS>>|/?seed:\w{1,32}>|SPECIAL_\d{1,4}>|[BE]OS_TOKEN>",
    ],
    "[": [
        r"/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|THINK|gMASK)\]",
        r"\|[A-Za-z_]{3,32}\|\]|unused\d{1,4}\]|e~\[",
    ],
    "]": [r"~b\]|~!b\["],
}


def token_patterns(own_tokens: Iterable[str]) -> dict[str, str]:
    """For each character that starts a token, a pattern that matches it wherever it does so."""
    endings = {first: list(known) for first, known in _KNOWN.items()}
    for first, rests in _by_first_character(check_tokens(own_tokens)).items():
        endings.setdefault(first, []).append(_any_of(rests))
    return {first: f"{re.escape(first)}(?={'|'.join(rests)})" for first, rests in endings.items()}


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
