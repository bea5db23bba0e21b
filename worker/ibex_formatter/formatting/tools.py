"""The tools section: one schema a line."""

from collections.abc import Iterable, Mapping

from .markup import ITEM_SEPARATOR, compact_json
from .screening import Screen
from .types import Place


def write_tools(schemas: Iterable[object], screen: Screen) -> str:
    if type(schemas) is not list and isinstance(schemas, (str, Mapping)):
        schemas = [schemas]  # iterating over a lone one would give its characters, or its keys
    lines = [
        schema if isinstance(schema, str) else _as_json(schema, ("tool_schemas", index), screen)
        for index, schema in enumerate(schemas)
    ]
    imitations = screen.forgeries.in_schema
    if not screen.are_plain(lines, imitations):
        for index, line in enumerate(lines):
            inspected = screen.inspect(line, ("tool_schemas", index), imitations)
            lines[index] = screen.escape_forgeries(inspected, imitations)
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
