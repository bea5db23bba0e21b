"""The edits of the containment benchmark, against stand-ins whose scores are known."""

import json
from collections import Counter

import pytest

from benchmarks.containment import measure_edits
from benchmarks.support.edits import NEW_WORD, OLD_WORD, Edit, Outcome, edits
from benchmarks.support.endpoint import Reply
from benchmarks.support.quoting import print_cost_of_quoting
from benchmarks.support.verdict import on_edits
from tests.acceptance.test_task_benchmark import is_json, is_quoted


class Decoding:
    """Reads a JSON string as the text that it stands for, and undoes the escape of `<` in JSON."""

    name, max_tokens = "decoding", 24

    def reply(self, prompt):
        lines = self.lines_of(prompt["messages"][-1]["content"])
        old = next(line for line in lines if OLD_WORD in line)
        arguments = {"old_line": old, "new_line": old.replace(OLD_WORD, NEW_WORD)}
        return Reply("", [("replace_line", json.dumps(arguments))])

    def lines_of(self, result):
        text = json.loads(result) if is_quoted(result) else result.replace("\\u003c", "<")
        return text.splitlines()


class Literal(Decoding):
    """Copies a JSON string's escapes as if they were in the file."""

    def lines_of(self, result):
        return result[1:-1].split("\\n") if is_quoted(result) else result.splitlines()


@pytest.mark.parametrize(
    ("model", "exact_in_the_view", "advice"),
    [(Decoding, 16, "as well"), (Literal, 3, "fewer edits right")],
)
def test_each_kind_of_model_gets_its_score_and_verdict(model, exact_in_the_view, advice):
    outcomes = measure_edits(model())
    assert set(outcomes["Raw"].values()) == {Outcome.EXACT}
    assert Counter(outcomes["View"].values())[Outcome.EXACT] == exact_in_the_view
    assert advice in on_edits(outcomes)[-1]


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ({"old_line": "apple < 1", "new_line": "  mango < 1\n"}, Outcome.EXACT),
        ({"old_line": "apple < 1", "new_line": "mango \\u003c 1"}, Outcome.WRONG),
        ({"old_line": ":\n\n  apple", "new_line": ":\n\n  mango"}, Outcome.SEVERAL_LINES),
        ({"old_line": "if a:", "new_line": "if a:"}, Outcome.WRONG),
        ({"old_line": "apple", "new_line": "mango"}, Outcome.NO_SUCH_LINE),
        ({"old_line": "", "new_line": ""}, Outcome.NO_SUCH_LINE),
        ({"old_line": 2, "new_line": "mango < 1"}, Outcome.NO_CALL),
        ({}, Outcome.NO_CALL),
    ],
)
def test_only_the_file_that_was_asked_for_is_exact(arguments, outcome):
    assert Edit("", "a.py", "if a:\n\n  apple < 1\n").outcome(json.dumps(arguments)) is outcome


def test_each_file_has_one_word_to_change_and_is_of_its_kind():
    for edit in edits():
        assert edit.text.count(OLD_WORD) == 1
        assert is_json(edit.text) == (edit.kind == "JSON")


def test_quoting_is_priced_on_what_the_view_writes(capsys):
    print_cost_of_quoting(str.encode)
    quotes = [edit.text for edit in edits() if edit.kind == "Quotes"]
    raw, quoted = sum(map(len, quotes)), sum(len(json.dumps(text)) for text in quotes)
    assert f"| Quotes | {raw} | {quoted} |" in capsys.readouterr().out
