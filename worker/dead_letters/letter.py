"""One dead letter in memory."""

import hashlib
import sys
from dataclasses import dataclass
from typing import Self

from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic
from pamqp.header import ContentHeader

from ..amqp.letters import as_stored, cause_of_death, original_of


@dataclass(slots=True, repr=False)
class DeadLetter:
    correlation_id: str | None
    reply_to: str | None
    reason: str
    died_at: float | None
    body: bytes
    header: bytes  # the properties, which would take ten times the memory once decoded
    digest: str  # the same at every reading, so a copy can name its original by it
    copy_of: str | None
    tag: int
    is_removed: bool = False

    @classmethod
    def read(cls, message: DeliveredMessage, request_queue: str) -> Self:
        properties = as_stored(message.header.properties)
        reason, died_at = cause_of_death(properties, request_queue)
        header = ContentHeader(properties=properties).marshal()
        digest = hashlib.sha256(header)
        digest.update(message.body)
        return cls(
            correlation_id=properties.correlation_id or properties.message_id,
            reply_to=properties.reply_to,
            reason=sys.intern(reason),
            died_at=died_at,
            body=message.body,
            header=header,
            digest=digest.hexdigest()[:32],
            copy_of=original_of(properties),
            tag=message.delivery_tag or 0,
        )

    def properties(self) -> Basic.Properties:
        decoded = ContentHeader()
        decoded.unmarshal(self.header)
        return decoded.properties

    def forget_content(self) -> None:
        """Free the memory of a letter that is about to be removed."""
        self.body = self.header = b""
