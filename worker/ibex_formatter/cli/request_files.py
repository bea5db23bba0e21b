"""Split a file into request bodies: one request, an array of them, or JSON Lines.

Only the outline is read here. Whether a body is valid is the handler's to say, so that a bad
request gets its own error and its neighbours still get their replies.
"""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import click

from .exits import Exit, Failure

file_argument = click.argument("file", type=click.File("rb"))

_STRING = rb'"(?:[^"\\\n]++|\\.)*+"?'
_STRINGS = re.compile(_STRING)
_OUTLINE = re.compile(_STRING + rb"|[][{},]")


@dataclass(slots=True, frozen=True, repr=False)
class Source:
    """One request's body, and the line of the file where it starts."""

    line: int
    body: bytes


def requests_in(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each request's place, to name in messages, and its body. A bad FILE ends the command."""
    name = "<stdin>" if file.fileno() == 0 else click.format_filename(file.name)
    source = None
    try:
        # Read a copy of the descriptor: Python cannot exit while a thread waits in sys.stdin.
        with os.fdopen(os.dup(file.fileno()), "rb") as copy:
            for source in read_requests(copy):
                yield f"{name}, request at line {source.line}", source.body
    except UnicodeDecodeError as error:
        cause = f"is cut off or not valid {error.encoding}"
        raise Failure(f"{name} {cause}; save it as UTF-8", Exit.USAGE) from None
    except OSError as error:
        raise Failure(f"cannot read {name}: {error.strerror}", Exit.USAGE) from None
    if source is None:
        raise Failure(f"{name} holds no request", Exit.USAGE)


def read_requests(file: io.BufferedReader) -> Iterator[Source]:
    for value in _top_level_values(_utf8_lines(file)):
        yield from _elements(value) if value.body.lstrip().startswith(b"[") else [value]


def _utf8_lines(file: io.BufferedReader) -> Iterator[bytes]:
    charset = json.detect_encoding(file.peek(4))
    # Broken text passes through, so that only the request that holds it is affected.
    errors = "surrogateescape" if charset.startswith("utf-8") else "surrogatepass"
    for line in io.TextIOWrapper(file, charset, errors):
        # Files joined with `cat` have a byte order mark on later lines too.
        yield line.removeprefix("\ufeff").removesuffix("\n").encode(errors=errors)


def _top_level_values(lines: Iterable[bytes]) -> Iterator[Source]:
    held: list[bytes] = []
    start = depth = 0
    expects_value = False
    for number, line in enumerate(lines, 1):
        if held and line.startswith(b"{") and not expects_value:
            yield from _unfinished(start, held)
            held, depth = [], 0
        if not held:
            if not line.strip():
                continue
            start = number
        held.append(line)
        if outline := _STRINGS.sub(b'"', line).rstrip():
            depth += sum(map(outline.count, b"[{")) - sum(map(outline.count, b"]}"))
            expects_value = outline.endswith((b"[", b",", b":"))
        if depth <= 0:
            yield Source(start, b"\n".join(held))
            held, depth = [], 0
    if held:
        yield from _unfinished(start, held)


def _unfinished(start: int, lines: list[bytes]) -> Iterator[Source]:
    """A value that never closed. In JSON Lines only one line is cut off, so split them again."""
    if all(line.startswith(b"{") for line in lines if line.strip()):
        yield from (Source(start + i, line) for i, line in enumerate(lines) if line.strip())
    else:
        yield Source(start, b"\n".join(lines))


def _elements(array: Source) -> list[Source]:
    data = array.body
    elements: list[Source] = []
    line, start, counted, depth = array.line, data.index(b"[") + 1, 0, 0
    for token in _OUTLINE.finditer(data):
        mark = data[token.start()]
        depth += (mark in b"[{") - (mark in b"]}")
        if depth == 0 or (depth == 1 and mark in b","):
            if body := data[start : token.start()].lstrip():
                begins = token.start() - len(body)
                line, counted = line + data.count(b"\n", counted, begins), begins
                elements.append(Source(line, body))
            elif elements or depth:  # a comma with no element on one side
                break
            start = token.end()
            if depth == 0:
                return elements if data[token.start() :].rstrip() == b"]" else [array]
    return [array]  # the array itself is broken, and the parser will say where
