"""Why a request is refused. A refusal says what to change, and never repeats content."""

from collections.abc import Sequence
from typing import Literal

from ..formatting.types import Problem

ErrorCode = Literal["invalid_json", "invalid_request", "too_large", "internal_error"]


class RefusalError(Exception):
    def __init__(self, code: ErrorCode, message: str, details: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    @classmethod
    def of(cls, code: ErrorCode, problems: Sequence[Problem]) -> "RefusalError":
        more = " (see details for more)" if len(problems) > 1 else ""
        return cls(code, f"{problems[0]}{more}", problems)


class BadFieldsError(Exception):
    """Problems with the value being read, each under one of its keys or, with None, its own."""

    def __init__(
        self, problems: Sequence[tuple[str | None, str]], code: ErrorCode = "invalid_request"
    ) -> None:
        super().__init__()
        self.problems = problems
        self.code = code


def too_large(what: str, size: int | None, limit: int) -> RefusalError:
    """The size is None where we stopped writing at the limit."""
    found = f"over {limit:,}" if size is None else f"{size:,}"
    remedy = "send less text: trim or summarise old messages, and give media by URL"
    return RefusalError(
        "too_large", f"{what} is {found} bytes and the limit is {limit:,}; {remedy}"
    )
