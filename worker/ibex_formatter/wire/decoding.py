"""From a message body to a JSON object, or to an error that names the cause."""

import json
import math
from contextlib import suppress
from encodings import aliases, normalize_encoding
from typing import Any, Final

from ..limits import MAX_DEPTH
from .errors import RefusalError
from .json_values import RepeatedKeyError, count_values, parse, parse_utf8

# Only these may be named: Python also has codecs, such as punycode, that take quadratic time.
_CHARSETS = {*aliases.aliases.values(), "koi8_u", "cp874"}
# Clients set these by default, and text that is really in one of them is almost never valid UTF-8.
_OUTRANKED_BY_UTF8 = {None, "utf_8", "ascii", "latin_1", "cp1252"}
_NOT_TEXT = (
    "the request is not UTF-8 text. The usual causes: it is compressed, it is in another charset"
    " that content_encoding does not name, or it is wrapped in a protocol's own envelope"
)
_REPEATED_KEY = "an object has the same key twice, so one value would be lost"
TOO_DEEP: Final = f"the request is nested more than {MAX_DEPTH} levels deep; flatten it"


class TooManyValuesError(Exception):
    pass


def decode(
    body: bytes, content_encoding: str | None = None, max_values: float = math.inf
) -> dict[str, Any]:
    document = _json(body, _charset_named(content_encoding) if content_encoding else None)
    if not isinstance(document, dict):
        raise RefusalError("invalid_request", _not_an_object(document))
    if (values := count_values(document, MAX_DEPTH)) is None:
        raise RefusalError("too_large", TOO_DEEP)
    if values > max_values:
        raise TooManyValuesError
    return document


def _charset_named(label: str) -> str | None:
    name = normalize_encoding(label).lower().replace("windows_", "cp")
    name = aliases.aliases.get(name, name)
    return name if name in _CHARSETS else None


def _json(body: bytes, charset: str | None) -> object:
    if charset in _OUTRANKED_BY_UTF8:
        try:
            return parse_utf8(body)
        except ValueError:
            pass  # the slower parser accepts more, and explains what it does not
    return _parse(_text(body, charset))


def _text(body: bytes, named: str | None) -> str:
    charsets: list[str] = [json.detect_encoding(body)]
    if named and charsets == ["utf-8"]:
        charsets = ["utf-8", named] if named in _OUTRANKED_BY_UTF8 else [named, "utf-8"]
    for charset in charsets:
        with suppress(LookupError, ValueError, RuntimeError):
            return body.decode(charset, "surrogatepass")
    raise RefusalError("invalid_json", _NOT_TEXT)


def _parse(text: str) -> object:
    if not text or text.isspace():
        raise RefusalError("invalid_json", "the request is empty; send a JSON object")
    try:
        return parse(text)
    except RepeatedKeyError:
        raise RefusalError("invalid_request", _REPEATED_KEY) from None
    except RecursionError:
        raise RefusalError("too_large", TOO_DEEP) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"{error.msg.removesuffix(' at')} at its {place}"
    except ValueError:
        cause = "a number has too many digits"
    raise RefusalError("invalid_json", f"the request is not valid JSON: {cause}")


def _not_an_object(document: object) -> str:
    if isinstance(document, str) and document.lstrip().startswith(("{", "[")):
        return "the request is a JSON string that holds JSON: it was encoded twice; encode it once"
    if isinstance(document, list):
        return "the request is a list; send each request as its own JSON object"
    return "the request must be a JSON object"
