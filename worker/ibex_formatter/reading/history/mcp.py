"""MCP content, which may turn up in any format's turn or result."""

from ..shape import Json, spelt
from .reader import Parts, PartShape, Reader

_PAYLOAD_BY_TYPE = {
    "image": "data",
    "audio": "data",
    "resource": "resource",
    "resource_link": "uri",
}
_TEXT_KEYS = {"type", "text", "annotations", "citations", "cache_control", "meta", "_meta"}
_RESULT_KEYS = {"_meta", *spelt("content", "structured_content", "is_error", "meta", "result_type")}


class Resource(PartShape):
    """An embedded resource. One with a blob in place of text is omitted."""

    resource: Json

    def parts(self, given: Json, at: Reader) -> Parts:
        text = self.resource.get("text")
        if not isinstance(text, str):
            return at.omitted("resource")
        return at.within("resource", at.parts, text, "text")


def is_content(value: object) -> bool:
    """Strict, so that a tool's own data is never taken for content and loses members."""
    if not isinstance(value, dict) or not isinstance(kind := value.get("type"), str):
        return False
    if kind == "text":
        return isinstance(value.get("text"), str) and value.keys() <= _TEXT_KEYS
    return _PAYLOAD_BY_TYPE.get(kind) in value


def is_result(value: Json) -> bool:
    """Whether this is a whole `CallToolResult`."""
    content = value.get("content")
    if not (isinstance(content, list) and value.keys() <= _RESULT_KEYS):
        return False
    return all(map(is_content, content)) and (bool(content) or len(value) > 1)
