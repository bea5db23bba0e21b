"""Text that imitates structure: a turn, a marker, a memory tag or a chat template's control token.

An imitation is escaped by writing its first character as an entity, but for a role line, which is
indented.
"""

import re
from collections.abc import Iterable
from typing import Final

from .control_tokens import check_tokens, token_forms
from .text import HIDDEN, LINE_BREAKS, PLAIN_ASCII, ZERO_WIDTH, are_ordinary, remove_hidden

_SPACES = "\t \xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_BLANK_GLYPHS = "\xad\u061c\u115f\u1160\u17b4\u17b5\u200e\u200f\u206a-\u206f\u3164\uffa0"
_INVISIBLE = HIDDEN + ZERO_WIDTH + _BLANK_GLYPHS
# Matches start at `<` or at a line break, so a gap that could hold one would take quadratic time.
_GAP = f"[{_SPACES}{_INVISIBLE}]*+"
_BEFORE_A_NAME = f"{_GAP}(?:/{_GAP})?"
_TAG = re.compile(f"<(?={_BEFORE_A_NAME}(?i:{_GAP.join('ibex_memory')}))")
_MARKER_START = r"\[(?=tool_call |tool_result[ \]]|name=)"
_MARKER = re.compile(rf"(?<![^{LINE_BREAKS}])({_GAP}){_MARKER_START}")
_ROLE = f"[{_INVISIBLE}]*+(?i:system|developer|user|human|assistant|tool):"
_ROLE_LINE = re.compile(_ROLE)
_LATER_ROLE_LINE = re.compile(f"[{LINE_BREAKS}]{_ROLE}")

# A clue, a pattern and its replacement. Every match holds the clue, which is much quicker to find.
_Imitation = tuple[str, re.Pattern[str], str]


class Imitations:
    """All that one kind of text should not spell."""

    def __init__(self, imitations: Iterable[_Imitation]) -> None:
        self.each = tuple(imitations)
        # One search for each first character. A marker counts anywhere, which is quicker to find.
        starts: dict[str, set[str]] = {}
        for clue, pattern, _ in self.each:
            start = _MARKER_START if pattern is _MARKER else pattern.pattern
            starts.setdefault(clue[0], set()).add(start)
        self._searches = [
            (first.encode(errors="surrogatepass"), re.compile("|".join(patterns)).search)
            for first, patterns in starts.items()
        ]
        self._unremarkable = bytes(set(PLAIN_ASCII) - set(map(ord, starts)))

    def is_plain(self, text: str) -> bool:
        """A quick test. If false, there may be an imitation, a hidden character or a surrogate."""
        try:
            rest = text.encode().translate(None, self._unremarkable)
        except UnicodeEncodeError:
            return False
        if not rest:
            return True
        for first, search in self._searches:
            if first in rest and search(text):
                return False
        return not rest.strip(b"\n[") or are_ordinary(rest)  # those two are most of what is left

    def occur_in(self, text: str) -> bool:
        for clue, pattern, _ in self.each:  # noqa: SIM110 - any() would take twice as long
            if clue in text and pattern.search(text):
                return True
        return False

    def escape(self, text: str) -> str:
        for clue, pattern, replacement in self.each:
            if clue in text:
                text = pattern.sub(replacement, text)
        return text


class Forgeries:
    """The imitations that count in each place. `own_tokens` adds to the known control tokens."""

    def __init__(self, own_tokens: Iterable[str] = ()) -> None:
        tokens = [_escaped_at_its_start(*form) for form in token_forms(check_tokens(own_tokens))]
        tag = ("<", _TAG, "&lt;")
        markers = [(clue, _MARKER, r"\1&#91;") for clue in ("[tool_", "[name=")]
        # Escaping leaves these as they are, since the whole turn is indented afterwards.
        role_lines = [(end, re.compile(f"{end}(?={_ROLE})"), end) for end in LINE_BREAKS]
        marker_ends = [_escaped_at_its_start(end, end, "") for end in f"[]{LINE_BREAKS}"]
        failure = _escaped_at_its_start(" error", " ", rf"error{_GAP}\Z")

        self.in_turn = Imitations([tag, *markers, *tokens, *role_lines])
        # A label is an id, a name or a type in a marker.
        self.in_label = Imitations([*marker_ends, tag, *tokens])
        self.in_result_label = Imitations([failure, *self.in_label.each])
        self.in_message = Imitations([tag, *tokens])  # where roles and markers mean nothing
        self.in_memory = Imitations(token for token in tokens if token[0] != "<")  # always escaped


def _escaped_at_its_start(clue: str, first: str, rest: str) -> _Imitation:
    entity = "&lt;" if first == "<" else f"&#{ord(first)};"
    return clue, re.compile(f"{re.escape(first)}(?={rest})"), entity


KNOWN_FORGERIES: Final = Forgeries()  # shared, since it takes long to build


def holds_tag(text: str) -> bool:
    return "<" in text and any(_TAG.search(form) for form in (text, remove_hidden(text)))


def escape_tags(text: str) -> str:
    return _TAG.sub("&lt;", text)


def starts_with_role(text: str) -> bool:
    return any(_ROLE_LINE.match(form) for form in (text, remove_hidden(text)))


def holds_later_role_line(text: str) -> bool:
    return any(_LATER_ROLE_LINE.search(form) for form in (text, remove_hidden(text)))
