"""Check a request's values, and collect what one assembly has to say about them."""

from collections.abc import Sequence
from typing import Final

from . import text
from .types import FormatWarning, Problem, WarningCode

MAX_FINDINGS: Final = 100


class Screen:
    """Each check returns the text to write, and records a warning or a problem on the way."""

    __slots__ = ("harden", "problems", "warnings")

    def __init__(self, harden: bool) -> None:
        self.harden = harden
        self.problems: list[Problem] = []
        self.warnings: list[FormatWarning] = []

    def warn(self, code: WarningCode, path: str | None = None) -> None:
        self.warnings.append(FormatWarning(code, path))

    def refuse(self, path: str, problem: str) -> None:
        if len(self.problems) < MAX_FINDINGS:
            self.problems.append(Problem(path, problem))

    def trusted(self, value: object, path: str) -> str:
        """The operator's text, which need only be encodable."""
        if not isinstance(value, str):
            self.refuse(path, "must be a string")
            return ""
        repaired = text.repair_surrogates(value)
        if repaired != value:
            self.warn("broken_unicode", path)
        return repaired

    def content(self, value: object, path: str) -> str:
        """The text of a turn or a memory."""
        whole = self.trusted(value, path)
        if text.is_ordinary(whole) or (visible := text.remove_hidden(whole)) == whole:
            return whole
        self.warn("hidden_characters", path)
        return visible if self.harden else whole

    def label(self, value: object, path: str, max_length: int) -> str:
        """A role, an id or a category."""
        if not isinstance(value, str):
            self.refuse(path, "must be a string")
        elif len(value) > max_length:
            self.refuse(path, f"must be at most {max_length} characters")
        elif not text.is_one_clean_line(value):
            self.refuse(path, "must be one line with no control characters")
        elif label := self.content(value, path):
            return label
        else:
            self.refuse(path, "must not be empty")
        return ""


def all_ordinary(contents: list[str]) -> bool:
    """Clear a whole section in one pass, so that its items need no check of their own."""
    try:
        return text.is_ordinary("".join(contents))
    except TypeError:
        return False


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
