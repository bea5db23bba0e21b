"""Which results the caller's settings and the model's calls keep out of a block."""

from collections.abc import Iterable, Iterator

from ..formatting.listed_tools import ListedTools
from ..formatting.types import ToolCall, ToolResult
from ..reading.history.found import CallFromCode, FoundResult, Treatment


class Exemptions:
    """Show it the calls and results in their order."""

    def __init__(self, trusted_tools: Iterable[str], tools: object) -> None:
        self._trusted = ListedTools(trusted_tools)
        self._parsed = ListedTools(_with_parsed_output(tools))
        self._is_from_code: dict[str, bool] = {}

    def note(self, call: ToolCall) -> None:
        self._trusted.note(call)
        self._parsed.note(call)
        self._is_from_code[call.id] = type(call) is CallFromCode

    def treatment_of(self, result: ToolResult) -> Treatment:
        is_trusted, is_parsed = self._trusted.gave(result), self._parsed.gave(result)
        by_format = result.treatment if type(result) is FoundResult else "contained"
        if is_trusted or by_format == "exempt":
            return "exempt"
        return "parsed" if is_parsed or self._is_from_code.get(result.id) else by_format


def _with_parsed_output(tools: object) -> Iterator[str]:
    match tools:
        case list():
            for tool in tools:
                yield from _with_parsed_output(tool)
        case {"tools": inner} | {"function": inner}:
            yield from _with_parsed_output(inner)
        case (
            {"name": str(name), "output_schema": dict()}
            | {"name": str(name), "outputSchema": dict()}
            | {"name": str(name), "providerOptions": {"openai": {"outputSchema": dict()}}}
        ):
            yield name
        # Vercel's form of OpenAI's own tools, such as its shell.
        case {"name": str(name), "id": str(kind)} if kind.startswith("openai."):
            yield name
