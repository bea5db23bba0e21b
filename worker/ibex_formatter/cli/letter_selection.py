"""The arguments by which every dlq command chooses letters."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

import click

from ..dead_letters.letter import DeadLetter
from ..observe.redaction import printable
from ..wire.correlation import request_id_of
from ..wire.decoding import decode
from ..wire.errors import RefusalError
from .exits import Exit
from .output import tell

_T = TypeVar("_T")
_DAY_SECONDS = 24 * 60 * 60


@dataclass(repr=False)
class Selection:
    ids: set[str]
    reasons: set[str]
    metadata: dict[str, set[str]]
    keep_seconds: float | None
    _unreadable: int = 0

    @property
    def is_everything(self) -> bool:
        return not (self.ids or self.reasons or self.metadata)

    def includes(self, letter: DeadLetter) -> bool:
        return (
            (not self.ids or not self.ids.isdisjoint(_names(letter)))
            and (not self.reasons or letter.reason in self.reasons)
            and (not self.metadata or self._has_metadata(letter))
        )

    def _has_metadata(self, letter: DeadLetter) -> bool:
        try:
            found = decode(letter.body, letter.properties().content_encoding).get("metadata")
        except RefusalError:
            self._unreadable += 1
            return False
        return isinstance(found, dict) and all(
            _as_typed(found.get(key)) in values for key, values in self.metadata.items()
        )

    def report_unreadable(self) -> None:
        """Whoever erases a person's requests must know of any that could not be searched."""
        if self._unreadable:
            tell(f"warning: --metadata skipped {self._unreadable:,} whose body cannot be read")
        self._unreadable = 0

    def report_missing(self, handled: list[DeadLetter], verb: str) -> Exit:
        missing = set(self.ids)
        for letter in handled if missing else ():
            missing -= _names(letter)
        for name in sorted(missing):
            tell(f"not {verb}: {name}")
        return Exit.INCOMPLETE if missing else Exit.OK


def _names(letter: DeadLetter) -> set[str]:
    correlation_id = printable(letter.correlation_id or "")
    return {correlation_id, request_id_of(correlation_id)}


def _as_typed(value: object) -> str | None:
    """A string, number or boolean as someone would type it on a command line."""
    if isinstance(value, int | float):
        return json.dumps(value)
    return value if isinstance(value, str) else None


def _values_by_key(pairs: tuple[str, ...]) -> dict[str, set[str]]:
    wanted: dict[str, set[str]] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if not (key and value):  # an empty value is most likely a lookup that found nobody
            raise click.BadParameter("must be KEY=VALUE, neither empty", param_hint="--metadata")
        wanted.setdefault(key, set()).add(value)
    return wanted


def selecting(action: Callable[..., _T]) -> Callable[..., _T]:
    """Give a command the arguments that choose letters, as one `Selection`."""

    @click.argument("ids", nargs=-1, metavar="[CORRELATION_ID]...")
    @click.option("--reason", multiple=True, help="Only letters with this reason. May be repeated.")
    @click.option(
        "--metadata",
        multiple=True,
        metavar="KEY=VALUE",
        help="Only requests with this in their metadata. If repeated, every key must match,"
        " with any of the values given for it.",
    )
    @click.option(
        "--keep-days",
        type=click.FloatRange(0, 3650, min_open=True),
        metavar="DAYS",
        help="The queue's time limit on a letter, where you have made it other than 7 days.",
    )
    @wraps(action)
    def command(
        ids: tuple[str, ...],
        reason: tuple[str, ...],
        metadata: tuple[str, ...],
        keep_days: float | None,
        **options: Any,
    ) -> _T:
        if keep_days and math.isnan(keep_days):
            raise click.BadParameter("must be a number", param_hint="--keep-days")
        if not all(map(str.strip, ids)):  # most likely a quoted lookup that found nobody
            raise click.BadParameter("must not be empty", param_hint="CORRELATION_ID")
        keep_seconds = keep_days and keep_days * _DAY_SECONDS
        selection = Selection(set(ids), set(reason), _values_by_key(metadata), keep_seconds)
        return action(selection, **options)

    return command
