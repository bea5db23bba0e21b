"""How `dlq list` shows a letter."""

import base64
import json
import time
from datetime import timedelta
from typing import Final

from ..dead_letters.letter import DeadLetter
from ..observe.redaction import printable

_ROW = "{:<38} {:<17} {:>16} {:>10}  {}"
HEADING: Final = _ROW.format("CORRELATION ID", "REASON", "AGE", "BYTES", "REPLY TO")


def _age(letter: DeadLetter) -> int | None:
    return None if letter.died_at is None else max(0, int(time.time() - max(0, letter.died_at)))


def as_row(letter: DeadLetter, with_body: bool) -> str:
    age = "-" if (seconds := _age(letter)) is None else str(timedelta(seconds=seconds))
    name, reason = printable(letter.correlation_id or "-"), printable(letter.reason)
    row = _ROW.format(name, reason, age, f"{len(letter.body):,}", printable(letter.reply_to or "-"))
    return (
        f"{row}\n  {printable(letter.body.decode(errors='surrogateescape'))}" if with_body else row
    )


def as_json(letter: DeadLetter, with_body: bool) -> str:
    record = {
        "correlation_id": letter.correlation_id and printable(letter.correlation_id),
        "reason": letter.reason,
        "age_seconds": _age(letter),
        "size_bytes": len(letter.body),
        "reply_to": letter.reply_to and printable(letter.reply_to),
    }
    if with_body:
        try:
            record["body"] = letter.body.decode()
        except UnicodeDecodeError:
            record["body_base64"] = base64.b64encode(letter.body).decode()
    return json.dumps(record, ensure_ascii=False)
