"""Keep track of where in a request we are, so that warnings and errors can name the place."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from ..formatting.screening import MAX_FINDINGS
from ..formatting.types import Place, Problem, Step, WarningCode, path_of
from ..limits import MAX_ITEMS
from ..wire.errors import BadFieldsError, ErrorCode, RefusalError
from ..wire.json_values import to_json
from .shape import Json, first_key, spellings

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
    """On an error `path` is not unwound, so `attempt` can report it."""

    def __init__(self, document: Json) -> None:
        self.document = document
        self.path: list[Step] = []
        self.warnings: list[tuple[WarningCode, Place]] = []
        self.omits_nothing = False  # as while a view's history is read, since all of it is returned
        self._problems: list[Problem] = []
        self._code: ErrorCode = "invalid_request"

    def place(self, *keys: Step) -> Place:
        return (*self.path, *keys)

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

    def read_remaining(
        self, place: list[Step], items: list[Any], read: Callable[[Any], _T], results: list[Any]
    ) -> None:
        """Read each item that is still None in `results`. After an error, go on to find others."""
        for index, item in enumerate(items):
            if results[index] is None and len(self._problems) < MAX_FINDINGS:
                self.path = [*place, index]  # as `attempt` does, without a call for each item
                try:
                    results[index] = read(item)
                except (ValidationError, BadFieldsError) as error:
                    self._record(error)

    def attempt(self, place: list[Step], read: Callable[..., _T], *arguments: Any) -> _T | None:
        self.path = place
        try:
            return read(*arguments)
        except (ValidationError, BadFieldsError) as error:
            self._record(error)
            return None

    def refuse(self, place: list[Step], problem: str) -> None:
        self._problems.append(Problem(path_of(self.as_sent(place)), problem))

    def raise_any_problems(self) -> None:
        if self._problems:
            raise RefusalError.of(self._code, self._problems[:MAX_FINDINGS])

    def warn(self, code: WarningCode, place: Place) -> None:
        # The first of each code is kept however many there are of another.
        if len(self.warnings) < MAX_FINDINGS or code != self.warnings[-1][0]:
            self.warnings.append((code, place))

    def warn_omitted(self, *keys: str) -> None:
        # A request may have a million such parts.
        if not self.omits_nothing and len(self.warnings) < MAX_FINDINGS:
            self.warn("part_omitted", self.place(*keys))

    def value_at(self, place: Place) -> Any:
        value: Any = self.document
        for key in place:
            value = value[key]
        return value

    def as_sent(self, steps: Iterable[Step]) -> Place:
        """A place, with each key spelt as the request spelt it."""
        node: Any = self.document
        place = []
        for step in steps:
            if isinstance(step, int):
                node = node[step] if isinstance(node, list) else None
            elif isinstance(node, dict):
                if node.get(step) is None:
                    step = first_key(node, spellings.__wrapped__(step)) or step
                node = node.get(step)
            else:
                node = None
            place.append(step)
        return tuple(place)

    def _record(self, error: ValidationError | BadFieldsError) -> None:
        found: list[tuple[Sequence[Step], str]]
        if isinstance(error, BadFieldsError):
            found = [((key,) if key else (), problem) for key, problem in error.problems]
            is_too_large = error.code == "too_large"
        else:
            items = error.errors(include_url=False, include_input=False)
            found = [(i["loc"], _PROBLEM_BY_TYPE.get(i["type"], i["msg"])) for i in items]
            is_too_large = any(item["type"] == "too_long" for item in items)
        if is_too_large:
            self._code = "too_large"
        for steps, problem in found[:MAX_FINDINGS]:
            self.refuse([*self.path, *steps], problem)


def check_length(key: str, items: list[Any]) -> None:
    if len(items) > MAX_ITEMS:
        raise BadFieldsError([(key, _TOO_MANY)], "too_large")


def as_text(value: object, key: str | None) -> str:
    """A string verbatim, nothing for null, and any other value as compact JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return to_json(value)
    except ValueError:
        raise BadFieldsError([(key, "must hold no NaN or infinity")]) from None
