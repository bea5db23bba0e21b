"""Make what a caller chose, or an exception, safe to show."""

import hashlib
import traceback
from pathlib import PurePath


def printable(text: str) -> str:
    """Spell out whatever a terminal or a log viewer might act on."""
    if text.isprintable():
        return text
    text = raw(text).decode(errors="backslashreplace")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def hashed(text: str) -> str:
    return "sha256:" + hashlib.sha256(raw(text)).hexdigest()[:16]


def raw(text: str) -> bytes:
    """The bytes that a message's property came as, which need not be UTF-8."""
    return text.encode(errors="surrogateescape")


def describe_bug(error: BaseException) -> dict[str, object]:
    """An exception's type and stack. Its message and locals may hold anything, and are left out."""
    stack = [
        f"{'/'.join(PurePath(frame.f_code.co_filename).parts[-2:])}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return {"exception": type(error).__name__, "stack": stack[-20:]}
