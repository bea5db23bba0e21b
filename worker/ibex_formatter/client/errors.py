"""How a reply becomes an exception."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import FormatterError
from ..formatting.types import Problem
from ..wire.json_values import parse_own
from ..wire.reply import REPLY, ErrorReply, FormatReply


class RequestRefusedError(FormatterError):
    """The reply was an error. `details` gives the path of each field to change."""

    def __init__(
        self,
        code: str,
        message: str,
        details: Sequence[Problem] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = tuple(details)
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def read_reply(body: bytes) -> FormatReply | ErrorReply:
    try:
        return REPLY.validate_python(parse_own(body))
    except ValueError:
        raise FormatterError("the reply is not a formatter's; check the queue name") from None
