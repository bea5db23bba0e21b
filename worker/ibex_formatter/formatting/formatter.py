"""The library's entry point."""

from collections.abc import Iterable

from .assembly import Rules, assemble
from .forgery import KNOWN_FORGERIES, Forgeries
from .markup import check_notice
from .nonce import DEFAULT_NONCE_BYTES, MAX_NONCE_BYTES, stand_in_nonce
from .types import FormatRequest, FormattedContext, PackedMemories, ScoredMemory

_SECTION_FIELDS = ("directive", "recent_messages", "packed", "tool_schemas")


class ContextFormatter:
    """Turns a `FormatRequest` into a `FormattedContext`. It keeps no state between calls.

    `notice` replaces the sentence that announces memories, and must contain `{nonce}`. `harden`,
    `wrap_tool_results` and `compact` apply to every request, whatever the request itself asks.
    `control_tokens` are your own model's special tokens, which count beside those that we know.
    """

    def __init__(
        self,
        nonce_bytes: int = DEFAULT_NONCE_BYTES,
        *,
        notice: str | None = None,
        harden: bool = False,
        wrap_tool_results: bool = False,
        compact: bool = False,
        control_tokens: Iterable[str] = (),
    ) -> None:
        if type(nonce_bytes) is not int or not 1 <= nonce_bytes <= MAX_NONCE_BYTES:
            raise ValueError(f"nonce_bytes must be a whole number from 1 to {MAX_NONCE_BYTES}")
        if notice is not None:
            check_notice(notice)
        forgeries = KNOWN_FORGERIES if control_tokens == () else Forgeries(control_tokens)
        self._rules = Rules(nonce_bytes, notice, harden, wrap_tool_results, compact, forgeries)

    def format(self, request: FormatRequest) -> FormattedContext:
        """Assemble one context, or raise `InvalidRequestError`.

        The request and all in it are read by attribute, so classes of your own will do.
        """
        try:
            own = request if type(request) is FormatRequest else _copy_of(request)
            return assemble(own, self._rules).joined()
        except AttributeError as error:  # cheaper than a type check of every item
            raise TypeError(
                f"format() reads objects by attribute, but found a {type(error.obj).__name__} with"
                f" no {error.name}; for dicts, use BlockingFormatterClient.local()"
            ) from error

    def preview_notice(self) -> str:
        """The notice as `format` would write it, with a stand-in nonce of the real length."""
        return self._rules.notice_for(stand_in_nonce(self._rules.nonce_bytes), self._rules.compact)

    def preview_memory(self, memory: ScoredMemory) -> str:
        """A memory as `format` would write it, with a stand-in nonce of the real length."""
        nonce = stand_in_nonce(self._rules.nonce_bytes)
        request = FormatRequest(packed=PackedMemories([memory]), nonce=nonce)
        section = self.format(request).sections["memories"]
        # In the compact markup, a memory is one line between tags that all memories share.
        return section.split("\n")[1] if self._rules.compact else section


def _copy_of(request: object) -> FormatRequest:
    """A request from a caller's own class, which may lack any field but not every section."""
    fields = {
        name: getattr(request, name) for name in FormatRequest.__slots__ if hasattr(request, name)
    }
    if fields.keys().isdisjoint(_SECTION_FIELDS):
        raise AttributeError(obj=request, name="recent_messages")
    return FormatRequest(**fields)
