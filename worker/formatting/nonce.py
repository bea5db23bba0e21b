"""The token that tells this assembly's tags from forged ones."""

import re
from typing import Final

DEFAULT_NONCE_BYTES: Final = 16
MAX_NONCE_BYTES: Final = 64
NONCE_RULE: Final = "must be 1 to 128 letters, digits or any of . _ : + / = -"

# None of these characters can end an attribute, so a nonce is never escaped.
_NONCE = re.compile(r"[A-Za-z0-9._:+/=-]{1,128}")


def is_valid_nonce(nonce: object) -> bool:
    return isinstance(nonce, str) and _NONCE.fullmatch(nonce) is not None
