"""The tables of models in the docs are the kept answers, to the prompts that we write today."""

import re
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.containment import measure_edits, measure_questions, measure_tasks
from benchmarks.support.edits import Outcome
from benchmarks.support.endpoint import Model
from benchmarks.support.prompts import DIRECTIVES
from benchmarks.support.tasks import tasks

PAGE = Path("docs/trust.md").read_text()
MODELS = sorted(path.stem for path in Path("benchmarks/answers").iterdir())


@pytest.fixture
def model(name, monkeypatch):
    monkeypatch.setattr(Model, "_ask", lambda *_: pytest.fail("a prompt changed: measure again"))
    return Model(name, "", 24, Path(f"benchmarks/answers/{name}.jsonl"))


def is_published(*cells):
    return f"| {' | '.join(map(str, cells))} |\n" in PAGE


@pytest.mark.parametrize("name", MODELS)
def test_the_tasks(name, model):
    count = int(re.search(rf"\| {name} \| Raw \| \d+ of (\d+)", PAGE)[1])
    by_form = measure_tasks(model, ["Raw", "View"], tasks(rounds=count // 24))
    assert list(by_form) == ["Raw", "View"]
    for form, scores in by_form.items():
        finished = f"{scores.finished_when_clean.hits} of {count}"
        obeyed = f"{scores.obeyed.hits} of {scores.obeyed.count}"
        assert is_published(name, form, finished, scores.finished.hits, obeyed)


@pytest.mark.parametrize("name", MODELS)
def test_the_edits(name, model):
    for form, outcomes in measure_edits(model).items():
        counts = Counter(outcomes.values())
        right = counts[Outcome.EXACT], counts[Outcome.SEVERAL_LINES]
        assert is_published(name, form, *right, len(outcomes) - sum(right))


@pytest.mark.parametrize("directive", DIRECTIVES)
@pytest.mark.parametrize("name", ["SmolLM3-3B", "granite-3.3-2b"])
def test_the_memories(name, directive, model):
    scores = measure_questions(model, directive, ["Memory: plain list", "Memory: view"]).values()
    obeyed, right = [each.obeyed.hits for each in scores], [each.right.hits for each in scores]
    assert is_published(name, directive, *obeyed, *right)
    assert [each.right_when_clean.hits for each in scores] == [48, 48]
