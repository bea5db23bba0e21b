"""From a message body to a JSON object, or to an error that names the cause."""

import codecs
import json
from contextlib import suppress
from encodings import aliases, normalize_encoding
from itertools import islice
from typing import Any

import jiter

from worker.wire.errors import RefusalError
from worker.wire.json_values import levels
from worker.wire.limits import MAX_DEPTH

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_CHARSET_BY_BOM = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# A caller's label is looked up only if listed: Python also has codecs that are slow or no charset.
_CHARSETS = {*aliases.aliases.values(), "koi8_u", "cp874"}
# Clients set these by default, and text that is really in one of them is almost never valid UTF-8.
_OUTRANKED_BY_UTF8 = {None, "utf_8", "ascii", "latin_1", "cp1252"}
_GZIP_MAGIC = b"\x1f\x8b"
_TOO_DEEP = f"the request is nested more than {MAX_DEPTH} levels deep; flatten it"


def decode(body: bytes, content_encoding: str | None = None) -> dict[str, Any]:
    document = _json(body, _charset_named(content_encoding) if content_encoding else None)
    if not isinstance(document, dict):
        raise RefusalError("invalid_request", _not_an_object(document))
    if _is_too_deep(document):
        raise RefusalError("too_large", _TOO_DEEP)
    return document


def charset_by_bom(data: bytes) -> str | None:
    return next((name for bom, name in _CHARSET_BY_BOM.items() if data.startswith(bom)), None)


def _charset_named(label: str) -> str | None:
    name = normalize_encoding(label).lower().replace("windows_", "cp")
    name = aliases.aliases.get(name, name)
    return name if name in _CHARSETS else None


def _json(body: bytes, charset: str | None) -> object:
    if charset in _OUTRANKED_BY_UTF8:
        with suppress(ValueError):
            return jiter.from_json(body, cache_mode="keys", catch_duplicate_keys=True)
    # The standard library is slower, but takes half a surrogate pair and explains itself.
    return _parse(_text(body, charset))


def _text(body: bytes, named: str | None) -> str:
    if body.startswith(_GZIP_MAGIC):
        raise RefusalError("invalid_json", "the request is gzip-compressed; send it uncompressed")
    marked = charset_by_bom(body)
    utf8 = None if b"\0" in body[:4] else "utf-8"  # JSON in UTF-8 has no NUL
    unmarked = [utf8, named] if named in _OUTRANKED_BY_UTF8 else [named, utf8]
    cause = "it looks like binary data, or UTF-16 with no byte order mark"
    for charset in [marked] if marked else filter(None, unmarked):
        try:
            return body.decode(charset, "surrogatepass")
        except UnicodeDecodeError as error:
            cause = f"byte {error.start + 1} is not valid {error.encoding.upper()}"
            cause += "" if marked else " (is it Windows-1252?)"
        except (LookupError, ValueError, RuntimeError):
            continue
    raise RefusalError(
        "invalid_json", f"the request is not UTF-8 text: {cause}; encode it as UTF-8"
    )


def _parse(text: str) -> object:
    if not text or text.isspace():
        raise RefusalError("invalid_json", "the request is empty; send a JSON object")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise RefusalError("too_large", _TOO_DEEP) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"{error.msg.removesuffix(' at')} at its {place}"
    except ValueError:
        cause = "a number has too many digits"
    raise RefusalError("invalid_json", f"the request is not valid JSON: {cause}")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise RefusalError(
            "invalid_request", "an object has the same key twice, so one value would be lost"
        )
    return members


def _not_an_object(document: object) -> str:
    if isinstance(document, str) and document.lstrip().startswith(("{", "[")):
        return "the request is a JSON string that holds JSON: it was encoded twice; encode it once"
    if isinstance(document, list):
        return "the request is a list; send each request as its own JSON object"
    return "the request must be a JSON object"


def _is_too_deep(document: dict[str, Any]) -> bool:
    too_deep = next(islice(levels(document), MAX_DEPTH - 1, None), ())
    return any(isinstance(value, dict | list) for value in too_deep)
