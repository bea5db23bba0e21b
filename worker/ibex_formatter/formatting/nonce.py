"""The token that tells this assembly's tags from forged ones."""

import base64
import hashlib
import re
from typing import Final

DEFAULT_NONCE_BYTES: Final = 16
MAX_NONCE_BYTES: Final = 64
MIN_SECRET_LENGTH: Final = 16  # a shorter nonce may occur in any text by chance
NONCE_RULE: Final = "must be 1 to 128 letters, digits or any of . _ : + / = -"

# None of these characters can end an attribute, so a nonce is never escaped.
_NONCE = re.compile(r"[A-Za-z0-9._:+/=-]{1,128}")


def valid_nonce(given: object) -> str | None:
    found = _NONCE.fullmatch(given) if isinstance(given, str) else None
    return found[0] if found else None


def stand_in_nonce(size: int) -> str:
    """Fixed, but as random-looking as a real nonce, so that it costs about as many tokens."""
    return base64.urlsafe_b64encode(hashlib.shake_128().digest(size)).decode().rstrip("=")
