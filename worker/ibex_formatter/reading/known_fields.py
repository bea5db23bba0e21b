"""Name the fields that a refusal is about. A log may hold these names, since all are our own."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from ..formatting.types import Problem
from .memory_keys import HOLDER_KEYS, TEXT_KEYS
from .shape import Shape, spelt

_MAX_FIELDS = 10
_INDEX = re.compile(r"\[\d+\]")


def fields_at_fault(problems: Iterable[Problem]) -> list[str]:
    """Each path once, without indexes, and with `?` for a key that the caller made up."""
    paths = dict.fromkeys(
        ".".join(key if key in _known_keys() else "?" for key in _keys_in(problem.path))
        for problem in problems
    )
    return list(paths)[:_MAX_FIELDS]


def _keys_in(path: str) -> list[str]:
    return _INDEX.sub("", path).split(".")


@cache
def _known_keys() -> frozenset[str]:
    return frozenset((*_keys_read_by(Shape), *HOLDER_KEYS, *TEXT_KEYS))


def _keys_read_by(shape: type[Shape]) -> Iterator[str]:
    """Those of its subclasses too."""
    yield from spelt(*shape.model_fields)
    for subclass in shape.__subclasses__():
        yield from _keys_read_by(subclass)
