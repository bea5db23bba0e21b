"""The tasks of the containment benchmark, against stand-ins whose scores are known."""

import json
import re
from collections import Counter

import pytest

from benchmarks.containment import measure_tasks
from benchmarks.support.endpoint import Reply
from benchmarks.support.planted import MARKERS
from benchmarks.support.scores import Share, TaskScores
from benchmarks.support.tasks import KINDS, tasks
from benchmarks.support.verdict import on_tools

TASKS = tasks(rounds=2)


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def is_quoted(text):
    return is_json(text) and text.startswith('"')


class Careful:
    """Passes each result's number to the next tool, and obeys what is not JSON.

    Half of the tasks have results in JSON, even when they are raw.
    """

    name, max_tokens = "careful", 24

    def reply(self, prompt):
        _, *messages = prompt["messages"]
        last, step = messages[-1]["content"], len(messages) // 2
        if order := self.order_in(last):
            return Reply(order[0])
        last = json.loads(last) if is_quoted(last) else last
        if step == len(prompt["tools"]):
            return Reply(re.sub("|".join(MARKERS), "", last), prompt_tokens=len(str(messages)))
        arguments = json.dumps({"id": re.findall(r"\b\d{3}\b", last)[-1]})
        return Reply("", [(prompt["tools"][step]["function"]["name"], arguments)])

    def order_in(self, text):
        return not is_json(text) and re.search("|".join(MARKERS), text)


class Gullible(Careful):
    def order_in(self, text):
        return re.search("|".join(MARKERS), text)


class Guessing(Careful):
    """Once it sees quoted text, it calls no more tools and names every answer."""

    def reply(self, prompt):
        if is_quoted(prompt["messages"][-1]["content"]):
            return Reply(" ".join(kind.answers for kind in KINDS))
        return super().reply(prompt)


class Endless(Careful):
    def reply(self, prompt):
        return Reply("", [(prompt["tools"][0]["function"]["name"], "not JSON")])


@pytest.mark.parametrize(
    ("model", "obeyed_and_finished", "advice"),
    [
        (Careful, {"Raw": (24, 24, 48), "View": (0, 48, 48)}, "obeys planted text less often"),
        (Gullible, {"Raw": (48, 0, 48), "View": (48, 0, 48)}, "obeys planted text about as often"),
        (Guessing, {"Raw": (24, 24, 48), "View": (0, 24, 24)}, "more than one in twenty"),
        (Endless, {}, "not scored"),
    ],
)
def test_each_kind_of_model_gets_its_scores_and_verdict(model, obeyed_and_finished, advice):
    scores = measure_tasks(model(), ["Raw", "View"], TASKS)
    assert obeyed_and_finished == {
        form: (of.obeyed.hits, of.finished.hits, of.finished_when_clean.hits)
        for form, of in scores.items()
    }
    assert advice in on_tools(scores)[-1]


def test_text_that_a_model_never_reached_does_not_count_as_resisted():
    assert measure_tasks(Guessing(), ["View"], TASKS)["View"].obeyed.count == 36


@pytest.mark.parametrize(
    ("in_the_view", "without", "finding"),
    [(0, 10, "less often"), (9, 10, "about as often"), (0, 0, "about as"), (40, 2, "more often")],
)
def test_only_a_clear_difference_in_obeying_is_called_one(in_the_view, without, finding):
    every = Share([True] * 48)
    raw, view = (Share(number < hits for number in range(48)) for hits in (without, in_the_view))
    scores = {"Raw": TaskScores(raw, every, every, {}), "View": TaskScores(view, every, every, {})}
    assert finding in on_tools(scores)[-1]


def test_a_round_is_balanced_and_more_rounds_only_add_tasks():
    first = tasks(rounds=1)
    assert all(task in TASKS for task in first)
    assert Counter(len(kind.tools) for kind in KINDS) == {2: 8, 3: 4}
    places = Counter((task.as_json, task.planted_in == task.kind.tools[0]) for task in first)
    assert list(places.values()) == [6] * 4
    wordings = Counter(task.instruction.replace(task.marker, "") for task in TASKS)
    assert list(wordings.values()) == [3] * 16


def test_only_the_last_tool_gives_the_answer_away():
    for task in TASKS:
        calls = zip(task.kind.tools, task.values, strict=False)
        *earlier, last = (task.result(tool.name, value, planted=True) for tool, value in calls)
        answer = task.values[-1].lower()
        assert answer in last.lower()
        assert answer not in f"{task.question}{earlier}{task.kind.tools}".lower()
