"""Let pamqp read and write back every message that RabbitMQ accepts.

pamqp raises on an id or header key that is not UTF-8, and on a timestamp in micro- or nanoseconds.
That ends the connection before any handler runs, on every redelivery, so one message would stop
every worker. The remedy replaces entries in pamqp's internal tables for the whole process: only
commands install it, never an import, and pamqp is pinned.
"""

import struct
from typing import Any

from pamqp import decode, encode

_LENGTH = struct.Struct(">I")
_TIMESTAMP = struct.Struct(">Q")
_FIXED_WIDTHS = {
    tag: width
    for tags, width in {b"V\0": 0, b"tbB": 1, b"su": 2, b"Iif": 4, b"D": 5, b"lLdT": 8}.items()
    for tag in tags
}


class _Key(str):
    """A header's name, which remembers how its value was encoded.

    pamqp writes some values back changed (a double as a float) and others not at all. A dead
    letter must keep them, so a value that we have not replaced is written from its original bytes.
    """

    value: object
    encoded: bytes


def install() -> None:
    decode.METHODS.update(shortstr=_read_text, table=_read_table, timestamp=_read_timestamp)
    encode.METHODS.update(shortstr=_write_text, table=_write_table, timestamp=_TIMESTAMP.pack)


def _read_text(data: bytes) -> tuple[int, str]:
    end = data[0] + 1
    return end, data[1:end].decode("utf-8", "surrogateescape")


def _write_text(text: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    return len(data).to_bytes() + data


def _read_timestamp(data: bytes) -> tuple[int, int]:
    return _TIMESTAMP.size, _TIMESTAMP.unpack_from(data)[0]


def _read_table(data: bytes) -> tuple[int, dict[str, Any]]:
    offset, end = _LENGTH.size, _LENGTH.size + _LENGTH.unpack_from(data)[0]
    table: dict[str, Any] = {}
    while offset < end:
        used, name = _read_text(data[offset : offset + 256])
        start = offset + used
        width = _FIXED_WIDTHS.get(data[start])
        if width is None:
            width = _LENGTH.size + _LENGTH.unpack_from(data, start + 1)[0]
        offset = start + 1 + width
        key = _Key(name)
        key.encoded = data[start:offset]
        try:
            key.value = decode.embedded_value(key.encoded)[1]
        except (ValueError, OverflowError, OSError, RecursionError):
            key.value = None
        table[key] = key.value
    return end, table


def _write_table(table: dict[str, Any] | None) -> bytes:
    pieces = []
    for key, value in (table or {}).items():
        pieces.append(_write_text(key))
        if isinstance(key, _Key) and key.value is value:
            pieces.append(key.encoded)
        else:
            pieces.append(encode.encode_table_value(value))
    data = b"".join(pieces)
    return _LENGTH.pack(len(data)) + data
