"""The tools section: one schema a line."""

from collections.abc import Iterable, Mapping

from .markup import ITEM_SEPARATOR, compact_json
from .screening import Screen
from .types import Place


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
            return compact_json(dict(schema))
        except (TypeError, ValueError, RecursionError):
            problem = "must hold only JSON values, and no NaN or infinity"
    screen.refuse(place, problem)
    return ""
