"""Check each of a request's strings, and collect what one assembly has to say about them."""

from collections.abc import Callable, Iterable
from operator import countOf
from typing import Any, Final, Literal, TypeGuard, TypeVar

from . import forgery, text
from .forgery import Forgeries, Imitations
from .nonce import MIN_SECRET_LENGTH
from .types import FormatWarning, InvalidRequestError, Place, Problem, WarningCode

MAX_FINDINGS: Final = 100

_Warning = TypeVar("_Warning", bound=tuple[str, object])


class OutOfRoomError(Exception):
    """The context is bound to be too long, so writing it has stopped."""


class Screen:
    """Each check returns the text to write, and records a warning or a problem on the way."""

    def __init__(self, nonce: str | None, harden: bool, forgeries: Forgeries, room: float) -> None:
        """`nonce` is None if no text can hold it, which saves the search."""
        self.harden, self.forgeries = harden, forgeries
        self.problems: list[tuple[Place, str]] = []
        self.warnings: dict[tuple[WarningCode, Place], None] = {}  # a set that keeps order
        self._has_met_nonce = False
        self._met_outside_memories: set[Literal["tag", "nonce"]] = set()
        self._nonce, self._room = nonce, room

    def fit(self, escaped: str) -> str:
        """Count text against the room left. Escaping can make a request six times as long."""
        self._room -= len(escaped)
        if self._room < 0:
            raise OutOfRoomError
        return escaped

    def warn(self, code: WarningCode, place: Place = ()) -> None:
        self.warnings[code, place] = None

    def refuse(self, place: Place, problem: str) -> None:
        if len(self.problems) < MAX_FINDINGS:
            self.problems.append((place, problem))

    def is_plain(self, value: object, imitations: Imitations) -> TypeGuard[str]:
        """A quick test that nearly all text passes: there is nothing to warn of or to change."""
        # A subclass of str does not pass, since a string enum would be formatted as its name.
        if type(value) is not str or not imitations.is_plain(value):
            return False
        return not self._nonce or self._nonce not in value

    def are_plain(self, values: list[Any], imitations: Imitations) -> bool:
        """One test of many short texts takes less time than one of each."""
        are_strings = countOf(map(type, values), str) == len(values)
        return are_strings and self.is_plain("\n".join(values), imitations)

    def repair(self, value: object, place: Place) -> str:
        """Make a string encodable, which is all that the operator's own text needs."""
        if not isinstance(value, str):
            self.refuse(place, "must be a string")
            return ""
        repaired = text.repair_surrogates(str.__str__(value))
        if repaired != value:
            self.warn("broken_unicode", place)
        return repaired

    def inspect(self, value: object, place: Place, imitations: Imitations) -> str:
        """Warn of all that outside text holds. With `harden`, remove its hidden characters."""
        if self.is_plain(value, imitations):
            return value
        whole = self.repair(value, place)
        visible = text.remove_hidden(whole)
        if has_hidden := visible != whole:
            self.warn("hidden_characters", place)
        if imitations.occur_in(visible) or (has_hidden and imitations.occur_in(whole)):
            self.warn("forged_structure", place)
            if place[0] != "memories" and forgery.holds_tag(whole):
                self._met_outside_memories.add("tag")
        if (nonce := self._nonce) and len(whole) >= len(nonce):
            run_together = text.remove_hidden(whole, word_break="") if has_hidden else ""
            if nonce in whole or nonce in run_together:
                self._has_met_nonce = True
                if place[0] != "memories":
                    self._met_outside_memories.add("nonce")
        return visible if self.harden else whole

    def inspect_line(self, value: object, place: Place, imitations: Imitations, limit: int) -> str:
        """`inspect` a role, or a memory's id or category."""
        if not isinstance(value, str):
            self.refuse(place, "must be a string")
        elif len(value) > limit:
            self.refuse(place, f"must be at most {limit} characters")
        elif text.as_one_clean_line(value) != value:
            self.refuse(place, "must be one line with no control characters")
        elif line := self.inspect(value, place, imitations):
            return line
        else:
            self.refuse(place, "must not be empty")
        return ""

    def escape(self, inspected: str, imitations: Imitations) -> str:
        """For text outside any block."""
        return self.fit(text.hidden_as_entities(imitations.escape(inspected)))

    def conclude(self, path_of: Callable[[Place], str]) -> list[FormatWarning]:
        """Call once every string is checked. Raises `InvalidRequestError` if any was refused."""
        if self.problems:
            raise InvalidRequestError([Problem(path_of(at), why) for at, why in self.problems])
        is_secret = len(self._nonce or "") >= MIN_SECRET_LENGTH
        if (self._has_met_nonce and is_secret) or self._met_outside_memories == {"tag", "nonce"}:
            self.warn("nonce_exposed")
        found = capped(self.warnings) if self.warnings else []
        return [FormatWarning(code, path_of(place) or None) for code, place in found]


def capped(warnings: Iterable[_Warning]) -> list[_Warning]:
    """Cut pairs of a code and a place to length, but never let a flood of one code hide another."""
    distinct = dict.fromkeys(warnings)
    unseen = {code for code, _ in distinct}
    kept: list[_Warning] = []
    for warning in distinct:
        if warning[0] in unseen or len(kept) + len(unseen) < MAX_FINDINGS:
            kept.append(warning)
            unseen.discard(warning[0])
    return kept
