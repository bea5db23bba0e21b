"""The published contract, generated from the models that enforce it."""

from importlib.metadata import version
from typing import Any, Final

from pydantic.json_schema import models_json_schema

from .reading.history import anthropic, chat
from .reading.history.formats import TURN_SHAPES
from .reading.memories import Memory
from .reading.memory_keys import HOLDER_KEYS, RECORD_KEYS, TEXT_KEYS
from .reading.request import Request
from .reading.shape import Shape, spellings
from .wire.reply import REPLY

_DIALECT: Final = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_NULL: Final = {"type": "null"}
_STRING: Final = {"type": "string"}
_OBJECT: Final = {"type": "object"}
_PUBLISHED_PARTS: Final = (chat.Text, chat.Refusal, chat.Call, anthropic.Result)
_COMPONENT: Final = "#/components/schemas/{model}"


def request_schema(ref_template: str = "#/$defs/{model}") -> dict[str, Any]:
    """Items are read each by its own shape, so the lists' items are described here."""
    shapes: list[type[Shape]] = [Request, Memory, *TURN_SHAPES, *_PUBLISHED_PARTS]
    references, found = models_json_schema(
        [(shape, "validation") for shape in shapes], ref_template=ref_template
    )
    definitions = found["$defs"]
    for definition in definitions.values():
        _add_spellings_and_null(definition)

    def any_of(*shapes: type[Shape]) -> list[dict[str, Any]]:
        return [references[shape, "validation"] for shape in shapes]

    with_text = [{"required": [key]} for key in TEXT_KEYS]
    held = [{"required": [key], "properties": {key: _OBJECT}} for key in HOLDER_KEYS + RECORD_KEYS]
    memory = {"anyOf": [_STRING, {"allOf": [*any_of(Memory), {"anyOf": with_text}]}, *held]}
    part = {"anyOf": [_STRING, *any_of(*_PUBLISHED_PARTS), _OBJECT]}
    schema: dict[str, Any] = definitions.pop("Request")
    for holder, name, items in [
        (schema, "recent_messages", {"anyOf": any_of(*TURN_SHAPES)}),
        (schema, "memories", memory),
        (definitions["Packed"], "memories", memory),
    ]:
        for spelling in spellings(name):
            holder["properties"][spelling]["anyOf"][0]["items"] = items
    content = definitions["Turn"]["properties"]["content"]
    content["anyOf"] = [_STRING, {"type": "array", "items": part}, {}]
    return _DIALECT | schema | {"$defs": definitions}


def _add_spellings_and_null(shape: dict[str, Any]) -> None:
    """Describe what `validated` accepts before pydantic sees a field."""
    required, fields = shape.pop("required", []), shape["properties"]
    shape["properties"] = properties = {}
    for name, field in fields.items():
        first, *others = spellings(name)
        described = {"description": field.pop("description")} if "description" in field else {}
        field.pop("title", None)
        field.pop("default", None)
        if name not in required or others:
            kinds = [kind for kind in field.get("anyOf", [field]) if kind != _NULL]
            field = {"anyOf": [*kinds, _NULL]}
        properties[first] = field | described
        properties |= {other: field | {"description": f"Same as {name}."} for other in others}
    if required:
        shape["allOf"] = [
            {"anyOf": [{"required": [spelling]} for spelling in spellings(name)]}
            for name in required
        ]


def reply_schema(ref_template: str = "#/$defs/{model}") -> dict[str, Any]:
    schema = REPLY.json_schema(ref_template=ref_template)
    del schema["discriminator"]  # an OpenAPI keyword, which AsyncAPI defines otherwise
    return _DIALECT | {"title": "Reply"} | schema


def asyncapi(queue: str, reply_queue: str) -> dict[str, Any]:
    request, reply = request_schema(_COMPONENT), reply_schema(_COMPONENT)
    del request["$schema"], reply["$schema"]
    schemas = request.pop("$defs") | reply.pop("$defs") | {"Request": request, "Reply": reply}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "ibex-context-formatter",
            "version": version("ibex-context-formatter"),
            "description": "Assembles directive, history, memories and tools into one context.",
        },
        "defaultContentType": "application/json",
        "channels": {
            "requests": _channel("Request", queue, "Published through the default exchange."),
            "replies": _channel(
                "Reply", None, f"The queue that the request's reply_to names, else {reply_queue}."
            ),
        },
        "operations": {
            "format": {
                "action": "receive",
                "summary": "Answer each request at least once, under its correlation id.",
                "channel": {"$ref": "#/channels/requests"},
                "messages": [{"$ref": "#/channels/requests/messages/Request"}],
                "reply": {
                    "address": {"location": "$message.header#/reply_to"},
                    "channel": {"$ref": "#/channels/replies"},
                    "messages": [{"$ref": "#/channels/replies/messages/Reply"}],
                },
            }
        },
        "components": {"schemas": schemas},
    }


def _channel(message: str, queue: str | None, description: str) -> dict[str, Any]:
    trace_headers = {name: {"type": "string"} for name in ("traceparent", "tracestate", "baggage")}
    binding = {"is": "queue", "queue": {"name": queue, "durable": True}}
    return {
        "address": queue,
        "description": description,
        "messages": {
            message: {
                "correlationId": {"location": "$message.header#/correlation_id"},
                "headers": {"type": "object", "properties": trace_headers},
                "payload": {"$ref": _COMPONENT.format(model=message)},
            }
        },
    } | ({"bindings": {"amqp": binding}} if queue else {})
