"""Run a Python example as it is, and note what each call of the formatter gives back.

The arguments are the example, and its SDK's type for a message as `module:name`. Notes are
appended to the file that EXAMPLE_NOTES names, as lines of JSON.
"""

import dataclasses
import json
import os
import pkgutil
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from ibex_formatter.client import BlockingFormatterClient, FormatterClient


def members(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, (list, tuple, Iterator)):
        return dict(enumerate(value))
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {}


def kinds(value: Any) -> Any:
    """The type of `value` and of everything in it."""
    return type(value), {key: kinds(member) for key, member in members(value).items()}


def as_data(value: Any) -> Any:
    """Pydantic accepts an instance of the right class without looking inside it."""
    if isinstance(value, (list, tuple)):
        return list(map(as_data, value))
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, exclude_none=True, warnings="error")
    if isinstance(value, dict) or dataclasses.is_dataclass(value):
        return {key: as_data(member) for key, member in members(value).items()}
    return value


def type_error(messages: list[Any], sdk_type: TypeAdapter[Any]) -> str:
    try:
        # A field typed Iterable is checked only as it is read, and `kinds` reads everything.
        kinds(sdk_type.validate_python(as_data(messages)))
    except ValidationError as error:
        return str(error)
    return ""


def observe_clients(sdk_type: TypeAdapter[Any], notes: Path) -> None:
    def noted(request: dict[str, Any], reply: Any) -> Any:
        note = {
            "nonce": reply.nonce,
            "messages": len(reply.chat.messages),
            "warnings": [warning.code for warning in reply.warnings],
            "type_error": type_error(reply.chat.messages, sdk_type),
            "keeps_kinds": kinds(reply.chat.messages) == kinds(request.get("messages", [])),
        }
        with notes.open("a") as file:
            print(json.dumps(note), file=file)
        return reply

    blocking, asynchronous = BlockingFormatterClient.format, FormatterClient.format

    def format_blocking(client: BlockingFormatterClient, request: dict[str, Any]) -> Any:
        return noted(request, blocking(client, request))

    async def format_asynchronously(client: FormatterClient, request: dict[str, Any]) -> Any:
        return noted(request, await asynchronous(client, request))

    BlockingFormatterClient.format, FormatterClient.format = format_blocking, format_asynchronously


if __name__ == "__main__":
    example, message_type = sys.argv[1:]
    adapter = TypeAdapter(list[pkgutil.resolve_name(message_type)])
    observe_clients(adapter, Path(os.environ["EXAMPLE_NOTES"]))
    sys.path.insert(0, str(Path(example).parent))
    runpy.run_path(example, run_name="__main__")
