"""Assemble the four sections in their locked order.

Two things hold for every result: no memory body leaves its block, and no tag that the caller put in
history or tools carries the assembly's nonce.
"""

import secrets
from itertools import starmap

from . import markup
from .history import History
from .manifest import build_manifest
from .memories import Memories
from .nonce import (
    DEFAULT_NONCE_BYTES,
    MAX_NONCE_BYTES,
    MIN_SECRET_LENGTH,
    NONCE_RULE,
    is_valid_nonce,
    stand_in_nonce,
)
from .screening import Screen, Texts, capped
from .tools import Tools
from .types import (
    FormatRequest,
    FormattedContext,
    FormatWarning,
    InvalidRequestError,
    ScoredMemory,
    SectionName,
)

_SECTION_FIELDS = ("directive", "recent_messages", "packed", "tool_schemas")


class ContextFormatter:
    """Turns a `FormatRequest` into a `FormattedContext`. It keeps no state between calls.

    `notice` replaces the sentence that announces memories, and must contain `{nonce}`. `harden` and
    `wrap_tool_results` apply to every request, whatever the request itself asks.
    """

    def __init__(
        self,
        nonce_bytes: int = DEFAULT_NONCE_BYTES,
        *,
        notice: str = markup.DEFAULT_NOTICE,
        harden: bool = False,
        wrap_tool_results: bool = False,
    ) -> None:
        if type(nonce_bytes) is not int or not 1 <= nonce_bytes <= MAX_NONCE_BYTES:
            raise ValueError(f"nonce_bytes must be a whole number from 1 to {MAX_NONCE_BYTES}")
        self._nonce_bytes = nonce_bytes
        self._notice = markup.check_notice(notice)
        self._harden = harden
        self._wrap_tool_results = wrap_tool_results

    def format(self, request: FormatRequest) -> FormattedContext:
        """Assemble one context, or raise `InvalidRequestError`.

        The request and all in it are read by attribute, so classes of your own will do.
        """
        try:
            return self._assemble(request if type(request) is FormatRequest else _copy_of(request))
        except AttributeError as error:  # cheaper than a type check of every item
            raise TypeError(
                f"format() reads objects by attribute, but found a {type(error.obj).__name__} with"
                f" no {error.name}; for dicts, use BlockingFormatterClient.local()"
            ) from error

    def preview_notice(self) -> str:
        """The notice as `format` would write it, with a stand-in nonce of the real length."""
        return self._notice.replace("{nonce}", stand_in_nonce(self._nonce_bytes))

    def preview_memory(self, memory: ScoredMemory) -> str:
        """A memory's block as `format` would write it, with a stand-in nonce of the real length."""
        screen = Screen(self._harden)
        [block] = Memories([memory], screen).blocks(stand_in_nonce(self._nonce_bytes))
        if screen.problems:
            raise InvalidRequestError(screen.problems)
        return block

    def _assemble(self, request: FormatRequest) -> FormattedContext:
        screen = Screen(self._harden or request.harden)
        nonce = self._nonce(request.nonce, screen)
        directive = getattr(request.directive, "content", request.directive)
        directive = "" if directive is None else screen.trusted(directive, "directive").strip()
        history = History(request.recent_messages or ())
        tools = Tools(request.tool_schemas or [], screen)

        native = (history.texts, tools.texts)
        if not (history.texts.are_plain and tools.texts.are_plain):
            # Defused, since a refusal would end a conversation that reuses its nonce.
            is_quoted = any(texts.quote(nonce) for texts in native)
            screen.tags_are_live = is_quoted and any(texts.hold_tag() for texts in native)
        turns = history.write(screen, nonce, self._wrap_tool_results or request.wrap_tool_results)
        memories = Memories(request.packed.memories if request.packed else (), screen)
        blocks, schemas = memories.blocks(nonce), tools.write(screen)
        if screen.problems:
            raise InvalidRequestError(screen.problems)
        is_callers_secret = request.nonce and len(nonce) >= MIN_SECRET_LENGTH
        sections: tuple[Texts | Memories, ...] = (*native, memories)
        if screen.tags_are_live or (is_callers_secret and any(s.quote(nonce) for s in sections)):
            screen.warn("nonce_exposed")

        # Blocks are announced even with no directive: its lookup may have failed upstream.
        announced = directive or blocks or history.has_blocks
        notice = self._notice.replace("{nonce}", nonce) if announced else ""
        join = markup.ITEM_SEPARATOR.join
        locked_order: dict[SectionName, str] = {
            "directive": join((directive, notice)) if directive else notice,
            "history": turns,
            "memories": join(blocks),
            "tools": schemas,
        }
        present = {name: section for name, section in locked_order.items() if section}
        return FormattedContext(
            markup.SECTION_SEPARATOR.join(present.values()),
            nonce,
            len(blocks),
            capped(list(starmap(FormatWarning, screen.warnings))) if screen.warnings else (),
            build_manifest(present, notice, memories.ordered, blocks) if request.manifest else None,
            present,
        )

    def _nonce(self, injected: str | None, screen: Screen) -> str:
        if injected is not None and injected != "":
            if is_valid_nonce(injected):
                return str.__str__(injected)
            screen.refuse("nonce", NONCE_RULE)
        return secrets.token_urlsafe(self._nonce_bytes)


def _copy_of(request: object) -> FormatRequest:
    """A request from a caller's own class, which may lack any field but not every section."""
    fields = {
        name: getattr(request, name) for name in FormatRequest.__slots__ if hasattr(request, name)
    }
    if fields.keys().isdisjoint(_SECTION_FIELDS):
        raise AttributeError(obj=request, name="recent_messages")
    return FormatRequest(**fields)
