"""What a provider's own tools return that is not for a model to read."""

import re
from typing import Any

from ..shape import Json, spelt

_BASE64 = "[A-Za-z0-9+/=_-]"
_DATA_URL = re.compile(rf"data:[\w/+.=;-]{{0,200}};base64,{_BASE64}*+\n?")
_CIPHERTEXT = re.compile(f"{_BASE64}{{24,}}+")
_ENCRYPTED = spelt("encrypted_content", "encrypted_index", "encrypted_stdout")
_MCP_CREDENTIALS = spelt("authorization", "authorization_token", "headers")


def without_opaque_members(value: Any) -> Any:
    """A copy with no member that is wholly encrypted data, base64 or a credential."""
    if type(value) is list:
        return list(map(without_opaque_members, value))
    if type(value) is not dict:
        return value
    return {
        key: without_opaque_members(member)
        for key, member in value.items()
        if not _is_opaque(key, member, value)
    }


def is_base64(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(f"{_BASE64}*+", value) is not None


def _is_opaque(key: str, value: Any, node: Json) -> bool:
    if key in _ENCRYPTED or (key in _MCP_CREDENTIALS and node.get("type") in ("mcp", "mcp_server")):
        return True
    if not isinstance(value, str):
        return value is None and (key == "base64" or key.startswith("encrypted"))
    return (
        key == "base64"
        or (key == "data" and (node.get("type") == "base64" or node.get("kind") == "binary"))
        or (key == "content" and node.get("file_type") in ("image", "pdf"))
        or (key.startswith("encrypted") and _CIPHERTEXT.fullmatch(value) is not None)
        or (key.lower() == "authorization" and value.startswith(("Bearer ", "Basic ")))
        or _DATA_URL.fullmatch(value) is not None
    )
