"""One dead letter in memory."""

import hashlib
import sys

from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic
from pamqp.header import ContentHeader

from ..amqp.letters import as_stored, cause_of_death, original_of


class DeadLetter:
    def __init__(self, message: DeliveredMessage, request_queue: str) -> None:
        properties = as_stored(message.header.properties)
        self.correlation_id = properties.correlation_id or properties.message_id
        self.reply_to = properties.reply_to
        reason, self.died_at = cause_of_death(properties, request_queue)
        self.reason = sys.intern(reason)
        self.body = message.body
        # Decoded, the properties would take ten times the memory.
        self.header = ContentHeader(properties=properties).marshal()
        # The digest is the same at every reading, so a copy can name its original by it.
        digest = hashlib.sha256(self.header)
        digest.update(self.body)
        self.digest = digest.hexdigest()[:32]
        self.copy_of = original_of(properties)
        self.tag = message.delivery_tag or 0
        self.is_removed = False

    def properties(self) -> Basic.Properties:
        decoded = ContentHeader()
        decoded.unmarshal(self.header)
        return decoded.properties

    def forget_content(self) -> None:
        """Free the memory of a letter that is about to be removed."""
        self.body = self.header = b""
