"""Byte offsets of the sections and memory blocks of a context."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .markup import ITEM_SEPARATOR, SECTION_SEPARATOR
from .types import Manifest, MemorySpan, ScoredMemory, SectionName, SectionSpan, Span


def build_manifest(
    sections: Mapping[SectionName, str],
    notice: str,
    memories: Sequence[ScoredMemory],
    blocks: Sequence[str],
    opener: str,
) -> Manifest:
    spans = dict(zip(sections, _spans(sections.values(), SECTION_SEPARATOR, 0), strict=True))
    block_spans = _spans(
        blocks, ITEM_SEPARATOR, spans["memories"][0] + len(opener) if blocks else 0
    )
    notice_end = spans["directive"][1] if notice else 0
    return Manifest(
        tuple(SectionSpan(name, *span) for name, span in spans.items()),
        tuple(
            MemorySpan(memory.memory_id or "", memory.category or "", *span)
            for memory, span in zip(memories, block_spans, strict=True)
        ),
        Span(notice_end - len(notice.encode()), notice_end) if notice else None,
    )


def _spans(pieces: Iterable[str], separator: str, start: int) -> Iterator[tuple[int, int]]:
    for piece in pieces:
        end = start + len(piece.encode())
        yield start, end
        start = end + len(separator)
