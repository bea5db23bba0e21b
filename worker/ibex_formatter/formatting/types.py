"""What goes into an assembly and what comes out.

No repr here shows a caller's text, since any of it may quote a nonce. The inputs are not frozen,
which makes them several times cheaper to build; `format()` checks them and never changes them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, Literal

CATEGORY_ORDER: Final = ("procedural", "factual", "preference", "behavioral", "episodic")

SectionName = Literal["directive", "history", "memories", "tools"]
WarningCode = Literal[
    "already_viewed",
    "broken_unicode",
    "duplicate_memory",
    "forged_structure",
    "hidden_characters",
    "memory_deferred",
    "nonce_exposed",
    "not_contained",
    "part_omitted",
]
Step = str | int
Place = tuple[Step, ...]  # where in a request a value is


def path_of(place: Iterable[Step]) -> str:
    return "".join([f"[{step}]" if type(step) is int else f".{step}" for step in place])[1:]


@dataclass(slots=True, repr=False)
class Directive:
    """The operator's instructions to the model."""

    content: str


@dataclass(slots=True, repr=False)
class ToolCall:
    """A model's call of a tool. The arguments are written verbatim."""

    name: str
    arguments: str = ""
    id: str = ""


@dataclass(slots=True, repr=False)
class ToolResult:
    """What a tool returned. The name is written only where there is no id."""

    content: "str | Sequence[Part]"
    id: str = ""
    name: str = ""
    failed: bool = False


@dataclass(slots=True, repr=False)
class OmittedPart:
    """A part that is not text, such as an image. Only its type is written."""

    type: str


Part = str | ToolCall | ToolResult | OmittedPart


@dataclass(slots=True, repr=False)
class Message:
    """One turn of the conversation: a text, or parts that are written one a line."""

    role: str
    content: str | Sequence[Part]
    speaker: str = ""


@dataclass(slots=True, repr=False)
class ScoredMemory:
    """One untrusted memory. The score is the packer's, and has no effect on the output.

    With no id it is numbered by its place in the list. With no category it comes after all others.
    """

    memory_id: str | None
    category: str | None
    content: str
    composite_score: float = 0.0


@dataclass(slots=True, repr=False)
class AttributedMemory(ScoredMemory):
    """A memory whose tag has further attributes. Their names are not checked again."""

    attributes: Mapping[str, str] = field(default_factory=dict)


# Holds the place of a memory that has no text, since those with no id are numbered by their places.
SKIPPED_MEMORY: Final = ScoredMemory(None, None, "")


@dataclass(slots=True, repr=False)
class PackedMemories:
    """The memories that the packer chose. Every one of them is written."""

    memories: Iterable[ScoredMemory] = ()


@dataclass(slots=True, repr=False)
class FormatRequest:
    """Everything one context is made from."""

    directive: Directive | str | None = None
    recent_messages: Iterable[Message] = ()
    packed: PackedMemories | None = None
    tool_schemas: Iterable[str | Mapping[str, Any]] | Mapping[str, Any] | None = None
    nonce: str | None = None
    harden: bool = field(default=False, kw_only=True)
    manifest: bool = field(default=False, kw_only=True)
    wrap_tool_results: bool = field(default=False, kw_only=True)
    compact: bool = field(default=False, kw_only=True)
    trusted_tools: Iterable[str] = field(default=(), kw_only=True)


@dataclass(slots=True, frozen=True)
class FormatWarning:
    """Something the caller should know about the text at `path`."""

    code: WarningCode | str  # a later worker may send a client another
    path: str | None = None


@dataclass(slots=True, frozen=True)
class SectionSpan:
    """Where a section lies in the context, in UTF-8 bytes; `end` is exclusive."""

    name: SectionName | str
    start: int
    end: int


@dataclass(slots=True, frozen=True)
class MemorySpan:
    """Where a memory's block or line lies in the context, in UTF-8 bytes; `end` is exclusive."""

    memory_id: str = field(repr=False)
    category: str = field(repr=False)
    start: int
    end: int


@dataclass(slots=True, frozen=True)
class Span:
    """Where the notice lies in the context, in UTF-8 bytes; `end` is exclusive."""

    start: int
    end: int


@dataclass(slots=True, frozen=True)
class Manifest:
    """A map of the context, in output order."""

    sections: tuple[SectionSpan, ...]
    memories: tuple[MemorySpan, ...]
    notice: Span | None = None


@dataclass(slots=True, frozen=True)
class FormattedContext:
    """The result of one assembly. `sections` holds the text of each that is present, in order."""

    assembled_context: str = field(repr=False)
    nonce: str = field(repr=False)
    memories_included: int
    warnings: tuple[FormatWarning, ...] = ()
    manifest: Manifest | None = None
    sections: Mapping[SectionName, str] = field(default_factory=dict, repr=False, compare=False)


@dataclass(slots=True, frozen=True)
class Problem:
    """What to change at `path`. It never repeats the value found there."""

    path: str
    problem: str

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


class InvalidRequestError(ValueError):
    """The request cannot be formatted; `problems` says where and why."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))
