"""Where the text is in one part of a tool's result, whatever the format."""

import re

from ..shape import Json, spelt
from .found import Output

_TEXT_TYPES = (None, "text", "input_text", "output_text", "text-plain")
_CITED_KEYS = spelt("document", "search_result")  # as Bedrock names a part's kind
_CITED_MEMBERS = ("content", "source", "title", "context")
_MEDIA = re.compile(  # as a word of a part's type
    "(?<![a-z])(image|audio|video|media|file|document|binary|screenshot|inline|resource$)"
)


def outputs_in(part: Json) -> list[Output]:
    """Their places start at the part."""
    kind, resource = part.get("type"), part.get("resource")
    if kind == "resource" and type(resource) is dict and type(resource.get("text")) is str:
        return [(("resource", "text"), "data")]
    if (kind == "search_result" and type(part.get("content")) is list) or (
        kind == "document" and type(part.get("source")) is dict
    ):
        return [((key,), "parsed") for key in _CITED_MEMBERS]
    outputs: list[Output] = []
    if kind in _TEXT_TYPES and type(part.get("text")) is str:
        outputs.append((("text",), "data"))
    if kind is None and part.get("json") is not None:
        outputs.append((("json",), "data"))
    if kind is None:
        outputs += [((key,), "parsed") for key in _CITED_KEYS if type(part.get(key)) is dict]
    return outputs


def is_media(part: Json) -> bool:
    kind = part.get("type") or part.get("kind")
    return any(map(_MEDIA.search, [str(kind)] if kind else part))
