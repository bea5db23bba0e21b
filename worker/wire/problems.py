"""Say what is wrong in the caller's own terms: JSON types, and paths spelt as they were sent."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from ..formatting.screening import MAX_FINDINGS
from ..formatting.types import Problem
from ..limits import MAX_ITEMS
from .errors import RefusalError
from .shape import spellings

_PROBLEM_BY_TYPE = {
    "missing": "is required",
    "string_type": "must be a string",
    "bool_type": "must be true or false",
    "list_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "too_long": f"must have at most {MAX_ITEMS:,} items",
}
_STEP = re.compile(r"\[(\d+)\]|(\w+)")


def refusal_from(error: ValidationError, document: dict[str, Any]) -> RefusalError:
    found = error.errors(include_url=False, include_input=False, include_context=False)
    problems = []
    for item in found[:MAX_FINDINGS]:
        # Our own errors end in a key that is already spelt as it was sent.
        names = item["loc"][:-1] if item["type"] == "shape" else item["loc"]
        steps = [*_respell(names, document), *item["loc"][len(names) :]]
        problem = _PROBLEM_BY_TYPE.get(item["type"], item["msg"].removeprefix("Value error, "))
        problems.append(Problem(_join(steps), problem))
    over_limit = any(item["type"] == "too_long" for item in found)
    return RefusalError.of("too_large" if over_limit else "invalid_request", problems)


def path_as_sent(core_path: str, document: dict[str, Any]) -> str:
    """Find in the document a place that the core names by its own plain types."""
    steps: list[str | int] = [name or int(index) for index, name in _STEP.findall(core_path)]
    if steps[0] == "memories":
        holder = document.get("packed") or document
        if isinstance(holder["memories"][steps[1]].get("hit"), dict):
            steps.insert(2, "hit")
        if holder is not document:
            steps.insert(0, "packed")
    return _join(_respell(steps, document))


def _respell(steps: Iterable[str | int], node: Any) -> list[str | int]:
    sent: list[str | int] = []
    for step in steps:
        if isinstance(step, str) and isinstance(node, dict):
            step = next((key for key in spellings(step) if node.get(key) is not None), step)
            node = node.get(step)
        else:
            node = node[step] if isinstance(step, int) and isinstance(node, list) else None
        sent.append(step)
    return sent


def _join(steps: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
