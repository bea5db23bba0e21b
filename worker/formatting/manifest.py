"""Byte offsets of the sections and memory blocks of a context."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .markup import ITEM_SEPARATOR, SECTION_SEPARATOR
from .types import Manifest, MemorySpan, ScoredMemory, SectionName, SectionSpan


def build_manifest(
    sections: Mapping[SectionName, str], memories: Sequence[ScoredMemory], blocks: Sequence[str]
) -> Manifest:
    spans = dict(zip(sections, _spans(sections.values(), SECTION_SEPARATOR, 0), strict=True))
    block_spans = _spans(blocks, ITEM_SEPARATOR, spans["memories"][0] if blocks else 0)
    return Manifest(
        tuple(SectionSpan(name, *span) for name, span in spans.items()),
        tuple(
            MemorySpan(memory.memory_id, memory.category, *span)
            for memory, span in zip(memories, block_spans, strict=True)
        ),
    )


def _spans(pieces: Iterable[str], separator: str, start: int) -> Iterator[tuple[int, int]]:
    for piece in pieces:
        end = start + len(piece.encode())
        yield start, end
        start = end + len(separator)
