"""Assemble the four sections in their locked order.

Two things hold for every result: no memory body leaves its block, and no tag in history or tools
carries the assembly's nonce.
"""

import secrets

from . import markup, sections
from .manifest import build_manifest
from .nonce import DEFAULT_NONCE_BYTES, MAX_NONCE_BYTES, NONCE_RULE, is_valid_nonce
from .screening import Screen, capped
from .types import (
    FormatRequest,
    FormattedContext,
    InvalidRequestError,
    SectionName,
)


class ContextFormatter:
    """Turns a `FormatRequest` into a `FormattedContext`. It keeps no state between calls.

    `notice` replaces the sentence that announces memories, and must contain `{nonce}`. `harden`
    hardens every request, whatever the request itself asks.
    """

    def __init__(
        self,
        nonce_bytes: int = DEFAULT_NONCE_BYTES,
        *,
        notice: str = markup.DEFAULT_NOTICE,
        harden: bool = False,
    ) -> None:
        if type(nonce_bytes) is not int or not 1 <= nonce_bytes <= MAX_NONCE_BYTES:
            raise ValueError(f"nonce_bytes must be a whole number from 1 to {MAX_NONCE_BYTES}")
        self._nonce_bytes = nonce_bytes
        self._notice = markup.check_notice(notice)
        self._harden = harden

    def format(self, request: FormatRequest) -> FormattedContext:
        """Assemble one context, or raise `InvalidRequestError`."""
        try:
            screen = Screen(self._harden or request.harden)
            nonce = self._nonce(request.nonce, screen)
            directive = sections.directive_text(request.directive, screen)
            turns = sections.history_turns(request.recent_messages, screen)
            packed = request.packed.memories if request.packed else ()
            memories = sections.ordered_memories(packed, screen)
        except AttributeError as error:  # cheaper than a type check of every item
            raise TypeError(
                "format() takes a FormatRequest of Messages and PackedMemories of ScoredMemory,"
                f" but found a {type(error.obj).__name__}"
            ) from error
        schemas = sections.tool_lines(request.tool_schemas or (), screen)
        if screen.problems:
            raise InvalidRequestError(screen.problems)

        # Memories are announced even with no directive: its lookup may have failed upstream.
        notice = self._notice.replace("{nonce}", nonce) if directive or memories else ""
        join = markup.ITEM_SEPARATOR.join
        history, tools = _without_live_tags(join(turns), join(schemas), nonce, screen)
        blocks = markup.memory_blocks(memories, nonce)
        locked_order: dict[SectionName, str] = {
            "directive": join((directive, notice)) if directive else notice,
            "history": history,
            "memories": join(blocks),
            "tools": tools,
        }
        present = {name: section for name, section in locked_order.items() if section}
        return FormattedContext(
            markup.SECTION_SEPARATOR.join(present.values()),
            nonce,
            len(memories),
            capped(screen.warnings),
            build_manifest(present, memories, blocks) if request.manifest else None,
        )

    def _nonce(self, injected: str | None, screen: Screen) -> str:
        if injected is None or injected == "":
            return secrets.token_urlsafe(self._nonce_bytes)
        if not is_valid_nonce(injected):
            screen.refuse("nonce", NONCE_RULE)
        return injected


def _without_live_tags(history: str, tools: str, nonce: str, screen: Screen) -> tuple[str, str]:
    # Defused rather than refused: one quoted tag must not end a conversation that reuses its nonce.
    quoted = nonce in history or nonce in tools
    if quoted and (markup.holds_tag(history) or markup.holds_tag(tools)):
        screen.warn("nonce_exposed")
        return markup.defuse_tags(history), markup.defuse_tags(tools)
    return markup.defuse_tags(history) if screen.harden else history, tools
