"""Assemble an agent's directive, history, memories and tools into one context string.

This is the library: it needs no broker and loads no AMQP code. To call a running worker, use
`ibex_formatter.client`. Every other module is internal.
"""

from .formatting.formatter import ContextFormatter
from .formatting.types import (
    CATEGORY_ORDER,
    Directive,
    FormatRequest,
    FormattedContext,
    FormatWarning,
    InvalidRequestError,
    Manifest,
    MemorySpan,
    Message,
    PackedMemories,
    Problem,
    ScoredMemory,
    SectionSpan,
    ToolCall,
    ToolResult,
)

__all__ = [
    "CATEGORY_ORDER",
    "ContextFormatter",
    "Directive",
    "FormatRequest",
    "FormatWarning",
    "FormattedContext",
    "InvalidRequestError",
    "Manifest",
    "MemorySpan",
    "Message",
    "PackedMemories",
    "Problem",
    "ScoredMemory",
    "SectionSpan",
    "ToolCall",
    "ToolResult",
]
