"""Keep track of where in a request we are, so that warnings and errors can name the place."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from ..formatting.screening import MAX_FINDINGS
from ..formatting.types import FormatWarning, Problem
from ..limits import MAX_ITEMS
from .errors import BadFieldsError, ErrorCode, RefusalError
from .json_values import to_json
from .shape import Json, spellings

Step = str | int
_T = TypeVar("_T")

_TOO_MANY = f"must have at most {MAX_ITEMS:,} items"
_PROBLEM_BY_TYPE = {
    "missing": "is required",
    "string_type": "must be a string",
    "bool_type": "must be true or false",
    "list_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "too_long": _TOO_MANY,
}


class Cursor:
    """An error leaves `path` where it was raised, for `attempt` to report."""

    def __init__(self, document: Json) -> None:
        self.document = document
        self.path: list[Step] = []
        self.warnings: list[FormatWarning] = []
        self._problems: list[Problem] = []
        self._code: ErrorCode = "invalid_request"

    def within(self, key: str, read: Callable[..., _T], *arguments: Any) -> _T:
        self.path.append(key)
        result = read(*arguments)
        self.path.pop()
        return result

    def each(self, key: str, items: list[Any], read: Callable[[Any], Iterable[_T]]) -> list[_T]:
        """Read a list inside an item, stopping at the first error."""
        check_length(key, items)
        results: list[_T] = []
        path = self.path
        path += (key, 0)
        for path[-1], item in enumerate(items):
            results += read(item)
        del path[-2:]
        return results

    def fill_in(
        self, place: list[Step], items: list[Any], read: Callable[[Any], _T], known: list[Any]
    ) -> None:
        """Read each item that is still None in `known`, going on after an error to find others."""
        for index, item in enumerate(items):
            if known[index] is None and len(self._problems) < MAX_FINDINGS:
                known[index] = self.attempt([*place, index], read, item)

    def attempt(self, place: list[Step], read: Callable[..., _T], *arguments: Any) -> _T | None:
        self.path = place
        try:
            return read(*arguments)
        except (ValidationError, BadFieldsError) as error:
            self._record(error)
            return None

    def raise_any_problems(self) -> None:
        if self._problems:
            raise RefusalError.of(self._code, self._problems[:MAX_FINDINGS])

    def warn_omitted(self, *keys: str) -> None:
        if len(self.warnings) < MAX_FINDINGS:
            self.warnings.append(FormatWarning("part_omitted", self.as_sent([*self.path, *keys])))

    def as_sent(self, steps: Sequence[Step]) -> str:
        """A path, with each key spelt as the request spelt it."""
        node: Any = self.document
        path = ""
        for step in steps:
            if isinstance(step, int):
                path += f"[{step}]"
                node = node[step] if isinstance(node, list) else None
                continue
            if isinstance(node, dict) and node.get(step) is None:
                keys = spellings.__wrapped__(step)
                step = next((key for key in keys if node.get(key) is not None), step)
            path += f".{step}"
            node = node.get(step) if isinstance(node, dict) else None
        return path[1:]

    def _record(self, error: ValidationError | BadFieldsError) -> None:
        found: list[tuple[Sequence[Step], str]]
        if isinstance(error, BadFieldsError):
            found = [((key,) if key else (), problem) for key, problem in error.problems]
        else:
            found = [
                (item["loc"], _PROBLEM_BY_TYPE.get(item["type"], item["msg"]))
                for item in error.errors(include_url=False, include_input=False)
            ]
        for steps, problem in found[:MAX_FINDINGS]:
            self._problems.append(Problem(self.as_sent([*self.path, *steps]), problem))
            if problem == _TOO_MANY:
                self._code = "too_large"


def check_length(key: str, items: list[Any]) -> None:
    if len(items) > MAX_ITEMS:
        raise BadFieldsError([(key, _TOO_MANY)])


def as_text(value: object, key: str | None) -> str:
    """A string verbatim, nothing for null, and any other value as compact JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return to_json(value)
    except ValueError:
        raise BadFieldsError([(key, "must hold no NaN or infinity")]) from None
