"""The tools section: one schema a line."""

from collections.abc import Iterable, Mapping
from operator import countOf
from typing import Any

from . import forgery, markup
from .screening import Screen, Texts


class Tools:
    def __init__(
        self, schemas: Iterable[str | Mapping[str, Any]] | Mapping[str, Any], screen: Screen
    ) -> None:
        listed: list[Any] = schemas if type(schemas) is list else _listed(schemas)
        if countOf(map(type, listed), str) < len(listed):
            listed = [_as_text(schema, index, screen) for index, schema in enumerate(listed)]
        self._schemas = listed
        self.texts = Texts(self._schemas, forgery.defuse_tool)

    def write(self, screen: Screen) -> str:
        schemas = self._schemas
        if not self.texts.are_plain:
            schemas = [_screened(schema, index, screen) for index, schema in enumerate(schemas)]
        return markup.ITEM_SEPARATOR.join(filter(str.strip, schemas))


def _screened(schema: str, index: int, screen: Screen) -> str:
    screened = screen.outside(schema, f"tool_schemas[{index}]", forgery.defuse_tool)
    return screen.defused(screened, forgery.defuse_tool)


def _listed(schemas: Iterable[object]) -> list[object]:
    # Iterating over a lone schema would give its characters, or its keys.
    return [schemas] if isinstance(schemas, (str, Mapping)) else list(schemas)


def _as_text(schema: object, index: int, screen: Screen) -> str:
    if isinstance(schema, str):
        return schema
    problem = "must be a string or an object"
    if isinstance(schema, Mapping):
        try:
            return markup.compact_json(dict(schema))
        except (TypeError, ValueError, RecursionError):
            problem = "must hold only JSON values, and no NaN or infinity"
    screen.refuse(f"tool_schemas[{index}]", problem)
    return ""
