"""What one part of a tool's result is, and where its text is, whatever the format."""

import re

from ...formatting.types import Place
from ..cursor import Cursor
from ..shape import Json, spelt
from .found import TEXT_TYPES, Output

_WITH_TEXT = (None, *TEXT_TYPES, "text-plain")
_CITED_KEYS = spelt("document", "search_result")  # as Bedrock names a part's kind
_MEDIA = re.compile(  # as a word of a part's type
    "(?<![a-z])(image|audio|video|media|file|document|binary|screenshot|inline|resource$)"
)
_FILE_NAMES = spelt("filename", "file_name", "display_name", "identifier", "url", "uri")
_DATA_URL = re.compile(
    r"data:[a-z]+/[\w+.-]{1,100}(;charset=[\w-]{1,20})?;base64,[A-Za-z0-9+/_=-]*+"
)
_PAYLOADS = spelt("data", "file_data", "base64", "blob", "bytes")
_TYPE_KEYS = spelt("media_type", "mime_type", "format", "filename")
_NOT_RECORDS = re.compile("thinking|reasoning|thought|encrypted|^(tool_reference|resource_link)$")
_HOLDS_MEDIA = {*_PAYLOADS, *spelt("source", "image_url", "input_audio", "file_id", "resource")}
_DESCRIBES_MEDIA = {
    *_FILE_NAMES,
    *_TYPE_KEYS,
    *spelt("type", "id", "detail", "file_url", "cache_control", "provider_options", "extras"),
}
_TEXT_FILE = re.compile(  # a media type, or the end of a name
    r"(?i)^(text|message)/|(^|[/+.-])(txt|md|csv|html|json|xml|yaml|toml|javascript|sql)$"
)


def outputs_in(part: Json) -> list[Output]:
    """Their places start at the part."""
    kind, resource = part.get("type"), part.get("resource")
    if kind == "resource" and type(resource) is dict and type(resource.get("text")) is str:
        return [(("resource", "text"), "text_or_data")]
    if kind == "search_result" and type(part.get("content")) is list and "source" in part:
        texts = [("content", n, "text") for n, it in enumerate(part["content"]) if type(it) is dict]
        return [(keys, "parsed") for keys in (*texts, ("source",), ("title",))]
    if kind == "document" and type(part.get("source")) is dict and "type" in part["source"]:
        return [((key,), "parsed") for key in ("source", "title", "context")]
    if kind == "tool_reference":  # which has a tool's name, and no text
        return [((), "unknown")]
    outputs: list[Output] = []
    if kind in _WITH_TEXT and type(part.get("text")) is str:
        outputs.append((("text",), "text_or_data"))
    if kind is None and part.get("json") is not None:
        outputs.append((("json",), "data"))
    if kind is None:
        outputs += [((key,), "parsed") for key in _CITED_KEYS if type(part.get(key)) is dict]
    return outputs


def is_media(part: Json) -> bool:
    kind = part.get("type") or part.get("kind")
    return any(map(_MEDIA.search, [str(kind)] if kind else part))


def is_record(part: Json) -> bool:
    """Whether it is the tool's own data. A listing's `file` has a path and a size, but no file."""
    if _NOT_RECORDS.search(part["type"]):
        return False
    if not is_media(part):
        return True
    holds_media = part["type"] in part or not _HOLDS_MEDIA.isdisjoint(part)
    return not (holds_media or part.keys() <= _DESCRIBES_MEDIA)


def is_data_url(value: object) -> bool:
    return type(value) is str and _DATA_URL.fullmatch(value) is not None


def is_file_name(place: Place, at: Cursor) -> bool:
    if place[-1] not in _FILE_NAMES:
        return False
    return bool(_MEDIA.search(str(place[-2]))) or is_media(at.value_at(place[:-1]))


def is_text_file(text: str, place: Place, at: Cursor) -> bool:
    """One in base64, which the provider decodes for the model."""
    if text.startswith("data:"):
        return _TEXT_FILE.search(text[len("data:") : 200].partition(";")[0]) is not None
    if place[-1] not in _PAYLOADS or at.value_at(place[:-1]).get("type") == "text":
        return False
    holders = [node for node in map(at.value_at, (place[:-1], place[:-2])) if type(node) is dict]
    kinds = [node.get(key) for node in holders for key in _TYPE_KEYS]
    return any(type(kind) is str and _TEXT_FILE.search(kind) for kind in kinds)
