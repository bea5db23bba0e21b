"""What release 1's client accepts as a reply. It raises on anything else."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

SectionName = Literal["directive", "history", "memories", "tools"]
ErrorCode = Literal["invalid_json", "invalid_request", "too_large", "internal_error"]
WarningCode = Literal[
    "broken_unicode",
    "duplicate_memory",
    "forged_structure",
    "hidden_characters",
    "nonce_exposed",
    "part_omitted",
]


class FormatWarning(BaseModel):
    code: WarningCode
    path: str | None = None


class Span(BaseModel):
    start: int
    end: int


class SectionSpan(Span):
    name: SectionName


class MemorySpan(Span):
    memory_id: str
    category: str


class Manifest(BaseModel):
    sections: list[SectionSpan]
    memories: list[MemorySpan]


class FormatReply(BaseModel):
    status: Literal["ok"]
    assembled_context: str
    nonce: str
    memories_included: int
    warnings: list[FormatWarning]
    metadata: dict[str, Any]
    manifest: Manifest | None = None


class Problem(BaseModel):
    path: str
    problem: str


class Error(BaseModel):
    code: ErrorCode
    message: str
    details: list[Problem]


class ErrorReply(BaseModel):
    status: Literal["error"]
    error: Error
    metadata: dict[str, Any] = {}


REPLY = TypeAdapter(Annotated[FormatReply | ErrorReply, Field(discriminator="status")])
