"""Which results the caller's settings and the model's calls keep out of a block."""

from collections.abc import Iterable, Iterator

from ..formatting.listed_tools import ListedTools
from ..formatting.types import ToolCall
from ..reading.history.found import CallFromCode, FoundResult, Treatment


class Exemptions:
    """Show it the calls and results in their order."""

    def __init__(self, trusted_tools: Iterable[str], tools: object) -> None:
        trusted, parsed = list(trusted_tools), list(_with_parsed_output(tools))
        self._trusted, self._parsed = ListedTools(trusted), ListedTools(parsed)
        self._is_from_code: dict[str, bool] = {}
        self.may_apply = bool(trusted or parsed)  # until then it need not be shown anything

    def note(self, call: ToolCall) -> None:
        self._trusted.note(call)
        self._parsed.note(call)
        self._is_from_code[call.id] = type(call) is CallFromCode
        self.may_apply |= self._is_from_code[call.id]

    def treatment_of(self, result: FoundResult) -> Treatment:
        is_trusted, is_parsed = self._trusted.gave(result), self._parsed.gave(result)
        if is_trusted or result.treatment == "exempt":
            return "exempt"
        return "parsed" if is_parsed or self._is_from_code.get(result.id) else result.treatment


def _with_parsed_output(tools: object) -> Iterator[str]:
    match tools:
        case list():
            for tool in tools:
                yield from _with_parsed_output(tool)
        case {"tools": inner} | {"function": inner}:
            yield from _with_parsed_output(inner)
        case {"inputSchema": _, "outputSchema": _}:
            pass  # MCP's own listing, of which no provider takes the output schema
        case (
            {"name": str(name), "output_schema": dict()}
            | {"name": str(name), "outputSchema": dict()}
            | {"name": str(name), "providerOptions": {"openai": {"outputSchema": dict()}}}
        ):
            yield name
        # Vercel's form of OpenAI's own tools, such as its shell.
        case {"name": str(name), "id": str(kind)} if kind.startswith("openai."):
            yield name
