"""What your application would supply: a directive, questions, a memory store and a tool.

Some memories are found twice, and some pages of the guide hold forged tags and control tokens.
"""

import json
from pathlib import Path

_TRAVEL = json.loads(Path(__file__).with_suffix(".json").read_bytes())

DIRECTIVE = _TRAVEL["directive"]
QUESTIONS = list(_TRAVEL["memories_by_question"])
GUIDE_TOOL = {"name": "read_guide", "description": "Read the travel guide's page on a city."}
GUIDE_SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def recall(question: str) -> list[str]:
    return _TRAVEL["memories_by_question"][question]


def read_guide(city: str) -> str:
    """Read the travel guide's page on a city."""
    return _TRAVEL["guide"].get(city, "The guide has no such page.")
