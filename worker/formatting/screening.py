"""Check a request's values, and collect what one assembly has to say about them."""

from collections.abc import Callable, Sequence
from operator import countOf
from typing import Final

from . import forgery, text
from .types import FormatWarning, Problem, WarningCode

MAX_FINDINGS: Final = 100

Defuse = Callable[[str], str]


class Screen:
    """Each check returns the text to write, and records a warning or a problem on the way."""

    __slots__ = ("harden", "problems", "tags_are_live", "warnings")

    def __init__(self, harden: bool) -> None:
        self.harden = harden
        self.tags_are_live = False
        self.problems: list[Problem] = []
        self.warnings: dict[tuple[WarningCode, str | None], None] = {}  # a set that keeps order

    def warn(self, code: WarningCode, path: str | None = None) -> None:
        self.warnings[code, path] = None

    def refuse(self, path: str, problem: str) -> None:
        if len(self.problems) < MAX_FINDINGS:
            self.problems.append(Problem(path, problem))

    def trusted(self, value: object, path: str) -> str:
        """The operator's text, which need only be encodable."""
        if not isinstance(value, str):
            self.refuse(path, "must be a string")
            return ""
        repaired = text.repair_surrogates(str.__str__(value))  # an enum's value, not its name
        if repaired != value:
            self.warn("broken_unicode", path)
        return repaired

    def outside(self, value: object, path: str, defuse: Defuse) -> str:
        """Anyone else's text. It is forged if `defuse` would change it, but is not defused here."""
        whole = self.trusted(value, path)
        visible = text.remove_hidden(whole)
        if has_hidden := visible != whole:
            self.warn("hidden_characters", path)
        if defuse(visible) != visible or (has_hidden and defuse(whole) != whole):
            self.warn("forged_structure", path)
        return visible if self.harden else whole

    def defused(self, screened: str, defuse: Defuse) -> str:
        if self.harden:
            return defuse(screened)
        return forgery.defuse_tags(screened) if self.tags_are_live else screened

    def one_line(self, value: object, path: str, max_length: int, defuse: Defuse) -> str:
        """A role, or a memory's id or category."""
        if not isinstance(value, str):
            self.refuse(path, "must be a string")
        elif len(value) > max_length:
            self.refuse(path, f"must be at most {max_length} characters")
        elif not text.is_one_clean_line(value):
            self.refuse(path, "must be one line with no control characters")
        elif line := self.outside(value, path, defuse):
            return line
        else:
            self.refuse(path, "must not be empty")
        return ""


class Texts:
    """All the outside text of a section. Most sections pass one test of it, and need no other."""

    __slots__ = ("are_plain", "joined")

    def __init__(self, texts: Sequence[str], defuse: Defuse) -> None:
        # A subclass of str does not pass, since a string enum would be formatted as its name.
        are_strings = countOf(map(type, texts), str) == len(texts)
        strings = texts if are_strings else [piece for piece in texts if isinstance(piece, str)]
        self.joined = joined = "\n".join(strings)
        self.are_plain = are_strings and text.is_ordinary(joined) and defuse(joined) == joined

    def quote(self, nonce: str) -> bool:
        return nonce in self.joined or (
            not self.are_plain and nonce in text.remove_hidden(self.joined)
        )

    def hold_tag(self) -> bool:
        return forgery.holds_tag(self.joined)


def capped(warnings: Sequence[FormatWarning]) -> tuple[FormatWarning, ...]:
    """Cut the list to length, but never let a flood of one code hide another."""
    if len(warnings) <= MAX_FINDINGS:
        return tuple(warnings)
    unseen = {warning.code for warning in warnings}
    kept: list[FormatWarning] = []
    for warning in warnings:
        if warning.code in unseen or len(kept) + len(unseen) < MAX_FINDINGS:
            kept.append(warning)
            unseen.discard(warning.code)
    return tuple(kept)
