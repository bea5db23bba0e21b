"""How much one request may hold."""

from typing import Final

MAX_REQUEST_BYTES: Final = 8 * 2**20
MAX_REPLY_BYTES: Final = 15 * 2**20  # under RabbitMQ's default of 16 MiB
MAX_ITEMS: Final = 10_000
MAX_TOOL_PATTERNS: Final = 100  # each is tried on every tool's name
MAX_DEPTH: Final = 64
MAX_TIMEOUT_SECONDS: Final = 7 * 24 * 60 * 60  # the broker bounds a message's expiration
# A request within both of these takes under 100 ms, which an event loop can still spare.
MAX_INLINE_BYTES: Final = 2**16
MAX_INLINE_VALUES: Final = 3000
