"""The tools section: one schema a line."""

from collections.abc import Iterable, Mapping

from .forgery import holds_later_role_line, starts_with_role
from .markup import ITEM_SEPARATOR, compact_json
from .screening import Screen
from .text import indent_later_lines
from .types import Place


def write_tools(schemas: Iterable[object], screen: Screen) -> str:
    lines = _as_lines(schemas, screen)
    # Each is judged as a later line of a turn is, since the history may come just before it.
    if not screen.are_plain(["", *lines], screen.forgeries.in_turn):
        lines = [_screened(line, ("tool_schemas", n), screen) for n, line in enumerate(lines)]
    return ITEM_SEPARATOR.join(filter(str.strip, lines))


def check_tools(schemas: Iterable[object], screen: Screen) -> None:
    """For tools that go to a provider beside the messages."""
    for index, line in enumerate(_as_lines(schemas, screen)):
        screen.inspect(line, ("tool_schemas", index), screen.forgeries.in_message)


def _as_lines(schemas: Iterable[object], screen: Screen) -> list[str]:
    if type(schemas) is not list and isinstance(schemas, (str, Mapping)):
        schemas = [schemas]  # iterating over a lone one would give its characters, or its keys
    return [
        schema if isinstance(schema, str) else _as_json(schema, ("tool_schemas", index), screen)
        for index, schema in enumerate(schemas)
    ]


def _screened(schema: str, place: Place, screen: Screen) -> str:
    imitations = screen.forgeries.in_turn
    inspected = screen.inspect("\n" + schema, place, imitations)
    written = screen.escape(inspected, imitations)[1:]
    if holds_later_role_line(inspected):
        written = indent_later_lines(written)
        return f"  {written}" if starts_with_role(inspected[1:]) else written
    return written


def _as_json(schema: object, place: Place, screen: Screen) -> str:
    problem = "must be a string or an object"
    if isinstance(schema, Mapping):
        try:
            return compact_json(dict(schema))
        except (TypeError, ValueError, RecursionError):
            problem = "must hold only JSON values, and no NaN or infinity"
    screen.refuse(place, problem)
    return ""
