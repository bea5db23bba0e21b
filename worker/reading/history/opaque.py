"""What a provider's own tools return that is not for a model to read."""

import re
from typing import Any

from ...wire.json_values import levels
from ..shape import Json, spelt

_BASE64 = "[A-Za-z0-9+/=_-]"
_DATA_URL = re.compile(rf"data:[\w/+.=;-]{{0,200}};base64,{_BASE64}*+\n?")
_CIPHERTEXT = re.compile(f"{_BASE64}{{24,}}+")
_ENCRYPTED = spelt("encrypted_content", "encrypted_index", "encrypted_stdout")
_MCP_CREDENTIALS = spelt("authorization", "authorization_token", "headers")


def remove_members(output: object) -> None:
    """Take out each member that is wholly encrypted data, base64 or a credential."""
    for level in levels([output]):
        for node in level:
            if type(node) is dict and node:
                for key in [key for key, value in node.items() if _is_opaque(key, value, node)]:
                    del node[key]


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
