"""Outside text as JSON, which can spell no tag, turn, marker or control token.

`json.loads` of it gives the text back, and quoting a quoted result again changes nothing.
"""

import json
import re
from json.encoder import encode_basestring as quoted

from .forgery import Forgeries
from .text import speller

# The lookbehind keeps a long run of spaces from being tried again at each of them.
_LINE_BREAK_WITH_SPACES = re.compile(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_parse = json.JSONDecoder(parse_constant=_refuse_constant).decode


def quote_each(values: list[str | dict[str, str]], forgeries: Forgeries) -> list[str]:
    """They are escaped together, which is quicker. No line of JSON holds a line feed."""
    lines = "\n".join(map(_as_json, values))
    return escape_json(lines, forgeries).split("\n") if values else []


def is_json(text: str) -> bool:
    try:
        _parse(text)
    except (ValueError, RecursionError):
        return False
    return True


def quote_result(output: str, forgeries: Forgeries) -> str:
    """Output that is already JSON is not quoted twice, and its numbers and keys stay as typed."""
    if not is_json(output):
        return escape_json(quoted(output), forgeries)
    if "\n" in output or "\r" in output:
        output = _LINE_BREAK_WITH_SPACES.sub("", output)
    return escape_json(output, forgeries)


def _as_json(value: str | dict[str, str]) -> str:
    if isinstance(value, str):
        return quoted(value)
    # The encoder takes twice as long over a small object as over its strings.
    members = [f'"{name}":{quoted(text)}' for name, text in value.items()]
    return f"{{{','.join(members)}}}"


def escape_plain_json(json_text: str) -> str:
    """All that JSON needs if it is known to hold no control token or hidden character."""
    for character in "<\u2028\u2029":
        if character in json_text:
            json_text = json_text.replace(character, _as_escapes(character))
    return json_text


def escape_json(json_text: str, forgeries: Forgeries) -> str:
    line = escape_plain_json(json_text)
    if forgeries.in_memory.is_plain(line):
        return line
    line = _hidden_as_escapes(line)
    if not forgeries.in_memory.occur_in(line):
        return line

    # An escape is matched whole, so that no token is thought to start inside one.
    starts = "|".join(pattern.pattern for _, pattern, _ in forgeries.in_memory.each)
    escape_or_token = re.compile(rf"\\u....|\\.|({starts})")
    return _STRING.sub(lambda string: f'"{escape_or_token.sub(_token_escaped, string[1])}"', line)


def _token_escaped(found: re.Match[str]) -> str:
    return _as_escapes(found[1]) if found[1] else found[0]


def _as_escapes(characters: str) -> str:
    code_units = characters.encode("utf-16-be").hex(" ", 2)
    return "\\u" + code_units.replace(" ", "\\u")


_hidden_as_escapes = speller(_as_escapes)
