"""What it costs in tokens that a view quotes a file which a tool has read."""

from pathlib import Path

from benchmarks.support.agent import call_and_result
from benchmarks.support.conversations import Encode
from benchmarks.support.edits import FILES
from benchmarks.support.prompts import in_a_view
from benchmarks.support.tables import header, row

_CHECKOUT = Path(__file__).parents[2]
# The files to edit are a few lines long and full of escapes, so we price whole files as well.
_OUR_FILES = {"Our Markdown": "docs/*.md", "Our Python": "worker/**/*.py"}


def _as_viewed(text: str) -> str:
    history = [{"role": "user", "content": "Read it."}, *call_and_result(0, "", "read", "{}", text)]
    _, messages = in_a_view("", history)
    return messages[-1]["content"]


def print_cost_of_quoting(encode: Encode) -> None:
    texts_by_kind = {kind: list(files.values()) for kind, files in FILES.items()}
    for kind, pattern in _OUR_FILES.items():
        texts_by_kind[kind] = [path.read_text("utf-8") for path in _CHECKOUT.glob(pattern)]
    header("Files", "Tokens, raw", "In the view", "Added")
    for kind, texts in texts_by_kind.items():
        raw = sum(len(encode(text)) for text in texts)
        viewed = sum(len(encode(_as_viewed(text))) for text in texts)
        row(kind, raw, viewed, f"{viewed / raw - 1:.0%}")
