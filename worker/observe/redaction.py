"""Make what a caller chose, or an exception, safe to show."""

import codecs
import hashlib
import re
import traceback
from functools import cached_property
from pathlib import PurePath

_NONCE_FIELD = re.compile(rb"nonce\W{0,2}\s*+[:=]\s*+[\"']?([\w.:+/=-]{1,128})", re.IGNORECASE)
_BACKSLASHES = re.compile(rb"\\\\+")
_OBJECT_START = re.compile(rb'[\s["]*+\{\s*+"')  # inside a list or a string too
_ENCODED_START = re.compile(rb'\s*+"?[\w+/%-]{16}')  # base64, hex or percent-encoding
# How an object starts in base64, in base64 of gzip and in percent-encoding, inside some wrapper.
_ENCODED_OBJECT = re.compile(rb"[\"',=](?:eyJ|ewo|ew0K|H4sI|%7B)")
_BYTE_ORDER_MARKS = codecs.BOM_UTF8 + codecs.BOM_UTF16
_MAX_ESCAPES = 200_000  # undoing millions would hold the event loop for seconds


def printable(text: str) -> str:
    """Spell out whatever a terminal or a log viewer might act on."""
    if text.isprintable():
        return text
    text = _raw(text).decode(errors="backslashreplace")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class RefusedBody:
    """A body that may not parse, searched for what an id could give away."""

    def __init__(self, body: bytes) -> None:
        self._body = body

    def may_share_a_secret_with(self, value: bytes) -> bool:
        if (text := self._text) is None:
            return True
        return value in self._body or value in text or any(n in value for n in self._nonces)

    @cached_property
    def _text(self) -> bytes | None:
        """Without NULs and escapes, UTF-16 and JSON read as plain text. None if it does not."""
        if self._body.count(b"\\") > _MAX_ESCAPES:
            return None
        narrow = self._body.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)
        unescaped = _BACKSLASHES.sub(rb"\\", narrow).decode("raw_unicode_escape", "ignore")
        text = unescaped.encode("latin-1", "ignore").replace(b"\\", b"")
        readable = _OBJECT_START.match(text) or (text.isascii() and not _ENCODED_START.match(text))
        return text if readable and not _ENCODED_OBJECT.search(text) else None

    @cached_property
    def _nonces(self) -> set[bytes]:
        return set(_NONCE_FIELD.findall(self._text or b""))


def loggable_id(value: str, nonce: str, refused: RefusedBody | None = None) -> str:
    """An id as it may be logged. Callers reuse nonces as ids, and those are hashed."""
    if (nonce and nonce in value) or (refused and refused.may_share_a_secret_with(_raw(value))):
        return "sha256:" + hashlib.sha256(_raw(value)).hexdigest()[:16]
    return printable(value)


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def describe_bug(error: BaseException) -> dict[str, object]:
    """An exception's type and stack. Its message and locals may hold anything, and are left out."""
    stack = [
        f"{'/'.join(PurePath(frame.f_code.co_filename).parts[-2:])}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return {"exception": type(error).__name__, "stack": stack[-20:]}
