"""What your application would supply: instructions, memories, tools, a database and a front end.

Some of what the tools return holds forged tags and control tokens.
"""

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

_TRAVEL = json.loads(Path(__file__).with_suffix(".json").read_bytes())

DIRECTIVE = _TRAVEL["directive"]
REFUNDS_DIRECTIVE = _TRAVEL["refunds_directive"]
DATABASE = "conversations.db"


def recall(user: str, question: str) -> list[dict[str, str]]:
    """Search a user's memories, by keyword. Like an index that lags, it finds deleted ones too."""
    corrections = load(user, "corrections") or {}
    return [
        {"id": memory["id"], "text": corrections.get(memory["id"], memory["text"])}
        for memory in _TRAVEL["memories"].get(user, [])
        if any(word in question for word in memory["keywords"])
    ]


def deleted(user: str) -> list[str]:
    """The id of every memory that this user has deleted."""
    return load(user, "deleted") or []


def read_guide(city: str) -> str:
    """Read the travel guide's page on a city."""
    return _TRAVEL["guide"].get(city, "The guide has no such page.")


def find_trains(city: str) -> dict[str, Any]:
    """List the trains from Lisbon to a city."""
    return {"trains": _TRAVEL["trains"].get(city, [])}


TOOLS = {tool.__name__: tool for tool in (read_guide, find_trains)}
PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def load(user: str, name: str) -> Any:
    """Return what was last saved, or None. Here each user has one conversation."""
    rows = _execute("SELECT value FROM saved WHERE user = ? AND name = ?", user, name)
    return json.loads(rows[0][0]) if rows else None


def save(user: str, name: str, value: Any) -> None:
    _execute("REPLACE INTO saved VALUES (?, ?, ?)", user, name, json.dumps(value))


def _execute(statement: str, *values: str) -> list[Any]:
    with closing(sqlite3.connect(DATABASE, isolation_level=None)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS saved (user, name, value, UNIQUE(user, name))")
        return database.execute(statement, values).fetchall()


def questions() -> Iterator[tuple[str, str]]:
    """Yield each user and question that is typed, and end the line after each answer."""
    print(_TRAVEL["usage"], file=sys.stderr)
    for line in sys.stdin:
        user, _, typed = (part.strip() for part in line.partition(":"))
        match typed.split(maxsplit=2):
            case ["/delete", memory_id]:
                save(user, "deleted", [*deleted(user), memory_id])
            case ["/correct", memory_id, text]:
                save(user, "corrections", (load(user, "corrections") or {}) | {memory_id: text})
            case [_, *_]:
                yield user, typed
                print()


def show(text: str) -> None:
    print(text, end="", flush=True)
