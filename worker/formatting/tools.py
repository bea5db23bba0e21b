"""The tools section: one schema a line."""

import json
from collections.abc import Iterable, Mapping

from .markup import ITEM_SEPARATOR
from .screening import Screen
from .types import Place

_compact_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def write_tools(schemas: Iterable[object], screen: Screen) -> str:
    if type(schemas) is not list and isinstance(schemas, (str, Mapping)):
        schemas = [schemas]  # iterating over a lone one would give its characters, or its keys
    lines, imitations = [], screen.forgeries.in_schema
    for index, schema in enumerate(schemas):
        place = ("tool_schemas", index)
        line = schema if isinstance(schema, str) else _as_json(schema, place, screen)
        lines.append(screen.escape_forgeries(screen.inspect(line, place, imitations), imitations))
    return ITEM_SEPARATOR.join(filter(str.strip, lines))


def _as_json(schema: object, place: Place, screen: Screen) -> str:
    problem = "must be a string or an object"
    if isinstance(schema, Mapping):
        try:
            return _compact_json(dict(schema))
        except (TypeError, ValueError, RecursionError):
            problem = "must hold only JSON values, and no NaN or infinity"
    screen.refuse(place, problem)
    return ""
