"""Assemble the four sections in their locked order.

Two things hold for every result: no memory body leaves its block, and no text in history or tools
spells a memory tag, a turn, a marker or a control token.
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from .compact import CompactMarkup
from .forgery import KNOWN_FORGERIES, Forgeries
from .history import TurnWriter
from .manifest import build_manifest
from .markup import ITEM_SEPARATOR, SECTION_SEPARATOR, Markup
from .memories import screened_in_order
from .nonce import DEFAULT_NONCE_BYTES, MIN_SECRET_LENGTH, NONCE_RULE, valid_nonce
from .screening import Screen
from .tools import write_tools
from .types import (
    FormatRequest,
    FormattedContext,
    FormatWarning,
    Manifest,
    Place,
    SectionName,
    path_of,
)


@dataclass(slots=True, frozen=True)
class Rules:
    """What a formatter applies to every request."""

    nonce_bytes: int = DEFAULT_NONCE_BYTES
    notice: str | None = None
    harden: bool = False
    wrap_tool_results: bool = False
    compact: bool = False
    forgeries: Forgeries = KNOWN_FORGERIES

    def notice_for(self, nonce: str, is_compact: bool) -> str:
        wording = self.notice or (CompactMarkup if is_compact else Markup).notice
        return wording.replace("{nonce}", nonce)


@dataclass(slots=True, repr=False)
class Assembly:
    """A context whose sections are still apart, since a reply is quicker to encode that way."""

    sections: dict[SectionName, str]
    nonce: str
    memories_included: int
    warnings: list[FormatWarning]
    manifest: Manifest | None = None

    def joined(self) -> FormattedContext:
        text, warnings = SECTION_SEPARATOR.join(self.sections.values()), tuple(self.warnings)
        return FormattedContext(
            text, self.nonce, self.memories_included, warnings, self.manifest, self.sections
        )


def nonce_and_screen(request: FormatRequest, rules: Rules, room: float) -> tuple[str, Screen]:
    injected = valid_nonce(request.nonce)
    nonce = injected or secrets.token_urlsafe(rules.nonce_bytes)
    findable = nonce if injected or len(nonce) < MIN_SECRET_LENGTH else None
    screen = Screen(findable, rules.harden or request.harden, rules.forgeries, room)
    if not injected and request.nonce not in (None, ""):
        screen.refuse(("nonce",), NONCE_RULE)
    return nonce, screen


def assemble(
    request: FormatRequest,
    rules: Rules,
    path_of: Callable[[Place], str] = path_of,
    max_length: float = math.inf,
) -> Assembly:
    """Raises `InvalidRequestError`, or `OutOfRoomError`. Findings name places with `path_of`."""
    nonce, screen = nonce_and_screen(request, rules, max_length)
    markup: Markup | CompactMarkup
    if is_compact := rules.compact or request.compact:
        markup = CompactMarkup(nonce, rules.forgeries)
    else:
        markup = Markup(nonce, screen)
    wraps = rules.wrap_tool_results or request.wrap_tool_results

    directive = getattr(request.directive, "content", request.directive)
    directive = "" if directive is None else screen.repair(directive, ("directive",)).strip()
    turns = TurnWriter(screen, markup.result if wraps else None, request.trusted_tools or ())
    history = turns.write(request.recent_messages or ())
    memories = screened_in_order(request.packed.memories if request.packed else (), screen)
    tools = write_tools(request.tool_schemas or [], screen)
    warnings = screen.conclude(path_of)

    written = markup.memories(memories)
    # Blocks are announced even with no directive: its lookup may have failed upstream.
    is_announced = memories or turns.has_blocks or (directive and not is_compact)
    notice = rules.notice_for(nonce, is_compact) if is_announced else ""
    joined = screen.fit(ITEM_SEPARATOR.join(written))
    locked_order: dict[SectionName, str] = {
        "directive": ITEM_SEPARATOR.join(filter(None, (directive, notice))),
        "history": history,
        "memories": joined and f"{markup.opener}{joined}{markup.closer}",
        "tools": tools,
    }
    present = {name: section for name, section in locked_order.items() if section}
    manifest = None
    if request.manifest:
        manifest = build_manifest(present, notice, memories, written, markup.opener)
    return Assembly(present, nonce, len(written), warnings, manifest)
