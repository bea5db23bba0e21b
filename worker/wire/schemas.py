"""The published contract, generated from the models that enforce it."""

from importlib.metadata import version
from typing import Any, Final

from .reply import REPLY
from .request import Request
from .shape import spellings

_DIALECT: Final = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_NULL: Final = {"type": "null"}
_COMPONENT: Final = "#/components/schemas/{model}"


def request_schema(ref_template: str = "#/$defs/{model}") -> dict[str, Any]:
    schema = Request.model_json_schema(ref_template=ref_template)
    for shape in (schema, *schema["$defs"].values()):
        _add_spellings_and_null(shape)
    return _DIALECT | schema


def _add_spellings_and_null(shape: dict[str, Any]) -> None:
    """Describe what `Shape` accepts before pydantic sees a field."""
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
    trace_headers = {name: {"type": "string"} for name in ("traceparent", "tracestate")}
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
