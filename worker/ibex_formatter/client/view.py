"""A view, and the request for one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..errors import FormatterError
from ..formatting.types import FormatWarning
from ..wire.reply import FormatReply

M = TypeVar("M")

_FIELDS = ("messages", "memories", "state", "directive", "nonce", "forget", "tools", "metadata")
_OPTIONS = ("trusted_tools", "memory_attributes", "harden")


@dataclass(slots=True, frozen=True)
class View(Generic[M]):
    """What to send to a model on one call. Store `state`, and nothing else of it.

    `system` is the directive and then `notice`. In a framework's hook, add `notice` to the call's
    own instructions.
    """

    system: str = field(repr=False)
    notice: str = field(repr=False)
    messages: list[M] = field(repr=False)
    state: str = field(repr=False)
    warnings: tuple[FormatWarning, ...]
    memories_included: int
    correlation_id: str


def view_request(arguments: dict[str, Any]) -> dict[str, Any]:
    """From the arguments of either client's `view`."""
    options = {name: arguments[name] for name in _OPTIONS}
    request = {name: arguments[name] for name in _FIELDS} | {"options": options | {"view": True}}
    if isinstance(tools := request["tools"], Iterable) and not isinstance(tools, (str, Mapping)):
        request["tools"] = list(map(_what_a_view_checks, tools))
    return request


def _what_a_view_checks(tool: object) -> object:
    """A framework's tool holds its function, which has no JSON form."""
    if isinstance(tool, (str, Mapping)):
        return tool
    texts = {name: getattr(tool, name, None) for name in ("name", "description")}
    return {name: text for name, text in texts.items() if isinstance(text, str)}


def view_in(reply: FormatReply) -> View[Any]:
    if reply.view is None:
        raise FormatterError("the reply has no view; check the queue name")
    return View(
        **dict(reply.view),
        warnings=reply.warnings,
        memories_included=reply.memories_included,
        correlation_id=reply.correlation_id or "",
    )
