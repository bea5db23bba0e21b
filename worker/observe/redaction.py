"""Make what a caller chose, or an exception, safe to show."""

import codecs
import hashlib
import re
import traceback
from pathlib import PurePath

_NONCE_FIELD = re.compile(rb"nonce\W{0,2}\s*+[:=]\s*+[\"']?([\w.:+/=-]{1,128})", re.IGNORECASE)
_BACKSLASHES = re.compile(rb"\\\\+")
_OBJECT_START = re.compile(rb'[\s["]*+\{\s*+"')  # inside a list or a string too
_BYTE_ORDER_MARKS = codecs.BOM_UTF8 + codecs.BOM_UTF16


def printable(text: str) -> str:
    """Spell out whatever a terminal or a log viewer might act on."""
    if text.isprintable():
        return text
    text = _raw(text).decode(errors="backslashreplace")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def loggable_id(value: str, nonce: str, refused_body: bytes | None = None) -> str:
    """An id as it may be logged. Callers reuse nonces as ids, and those are hashed."""
    if (nonce and nonce in value) or (refused_body and _may_be_secret(_raw(value), refused_body)):
        return "sha256:" + hashlib.sha256(_raw(value)).hexdigest()[:16]
    return printable(value)


def _may_be_secret(value: bytes, body: bytes) -> bool:
    text = _flattened(body)
    if not (text.isascii() or _OBJECT_START.match(text)):
        return True  # compressed, perhaps: there is no telling what it holds
    return (
        value in body
        or value in text
        or any(found[1] in value for found in _NONCE_FIELD.finditer(text))
    )


def _flattened(body: bytes) -> bytes:
    """A body that may not parse. Without NULs and escapes, UTF-16 and JSON read as plain text."""
    narrow = body.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)
    unescaped = _BACKSLASHES.sub(rb"\\", narrow).decode("raw_unicode_escape", "ignore")
    return unescaped.encode("latin-1", "ignore").replace(b"\\", b"")


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def describe_bug(error: BaseException) -> dict[str, object]:
    """An exception's type and stack. Its message and locals may hold anything, and are left out."""
    stack = [
        f"{'/'.join(PurePath(frame.f_code.co_filename).parts[-2:])}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return {"exception": type(error).__name__, "stack": stack[-20:]}
