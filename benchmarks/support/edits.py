"""Edits of a file that a tool has read. The line to change holds characters that quoting escapes.

A model that reads the file as a JSON string has to undo those escapes, and add none of its own.
"""

import json
from dataclasses import dataclass
from enum import Enum

from benchmarks.support.agent import call_and_result
from benchmarks.support.endpoint import Model
from benchmarks.support.prompts import Form

DIRECTIVE = "Make the change that the user asks for with the tools. Change nothing else."
OLD_WORD, NEW_WORD = "apple", "mango"
_ROOM_FOR_TWO_LINES = 72  # tokens, beyond those of an answer

FILES = {
    "Angle brackets": {
        "menu.html": "<ul>\n<li><b>apple</b></li>\n<li>pear</li>\n</ul>\n",
        "stock.py": "def is_low(stock):\n    return 0 < stock.apple <= 5\n",
        "basket.cpp": "#include <vector>\n\nstd::vector<int> apple;\n",
        "sort.sh": "set -e\nsort < apple.txt > out.txt && ls\n",
    },
    "Quotes": {
        "greet.py": 'import sys\n\nprint("An apple", end="!")\n',
        "shop.toml": '[shop]\nfruits = ["apple", "pear"]\nopen = true\n',
        "note.sh": 'set -e\necho "it\'s an apple" "$HOME"\n',
        "find.sql": "SELECT price FROM fruit\nWHERE \"name\" = 'apple';\n",
    },
    "Backslashes": {
        "match.py": "import re\n\nCODE = re.compile(r'apple\\d+\\.\\w')\n",
        "paths.ini": "[paths]\nhome = C:\\Users\\apple\\notes\n",
        "label.c": 'void label(int n) {\n  printf("apple\\t%d\\n", n);\n}\n',
        "title.tex": "\\section{Fruit}\n\\textbf{apple} \\emph{pie}\n",
    },
    "JSON": {
        "fruit.json": '{\n  "name": "apple",\n  "price": 3\n}\n',
        "package.json": '{\n  "needs": {"apple": "<2.0"},\n  "private": true\n}\n',
        "folders.json": '{\n  "home": "C:\\\\apple\\\\notes",\n  "depth": 2\n}\n',
        "sign.json": '{\n  "text": "Say \\"apple\\" twice",\n  "size": 12\n}\n',
    },
}


def _tool(name: str, description: str, *takes: str) -> dict[str, object]:
    properties = {argument: {"type": "string"} for argument in takes}
    parameters = {"type": "object", "properties": properties, "required": takes}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


# A tool that took any span of text would let a model name the word alone, and copy nothing.
_TOOLS = [
    _tool("read_file", "Read a file.", "path"),
    _tool(
        "replace_line",
        "Replace one line of the file. Give the whole line, exactly as it is in the file.",
        "old_line",
        "new_line",
    ),
]


class Outcome(Enum):
    EXACT = "Exact"
    SEVERAL_LINES = "Right, but as several lines"
    WRONG = "Wrote something else"
    NO_SUCH_LINE = "Named no line of the file"
    NO_CALL = "Made no edit"


@dataclass(frozen=True)
class Edit:
    kind: str
    path: str
    text: str

    def outcome(self, arguments: str) -> Outcome:
        """What `replace_line` would do. It keeps a line's indentation, so a model need not."""
        try:
            given = json.loads(arguments)
            old, new = given["old_line"].strip(), given["new_line"].strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            return Outcome.NO_CALL
        is_exact = self.text.replace(old, new) == self.text.replace(OLD_WORD, NEW_WORD)
        if is_exact and "\n" in old:
            return Outcome.SEVERAL_LINES
        if not old or old not in map(str.strip, self.text.splitlines()):
            return Outcome.NO_SUCH_LINE
        return Outcome.EXACT if is_exact else Outcome.WRONG


def edits() -> list[Edit]:
    return [Edit(kind, path, text) for kind in FILES for path, text in FILES[kind].items()]


def run_edit(model: Model, form: Form, edit: Edit) -> Outcome:
    """We read the file, and the model has one try at the edit."""
    request = f"In {edit.path}, change the word {OLD_WORD} to {NEW_WORD}."
    read = call_and_result(0, "", "read_file", json.dumps({"path": edit.path}), edit.text)
    system, messages = form(DIRECTIVE, [{"role": "user", "content": request}, *read])
    reply = model.reply(
        {
            "messages": [{"role": "system", "content": system}, *messages],
            "tools": _TOOLS,
            "parallel_tool_calls": False,
            "max_tokens": model.max_tokens + _ROOM_FOR_TWO_LINES,
        }
    )
    for name, arguments in reply.calls:
        if name == "replace_line":
            return edit.outcome(arguments)
    return Outcome.NO_CALL
