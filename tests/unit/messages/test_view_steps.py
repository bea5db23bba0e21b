"""Random things that an app does to a conversation, in every format."""

import json
import random
import re
from dataclasses import dataclass, field

import pytest

from tests.support.conversations import FORMATS
from tests.support.replies import view

ORDINARY = ["append"] * 4 + ["loop"] * 2 + ["trim", "edit", "regenerate", "summarise", "forget"]
DISRUPTIVE = ["rewrite", "add_unstored_turn", "prefill", "repeat", "correct", "lose_state"]
WITH_IDS, WITHOUT_IDS = range(5), range(5, 8)


@dataclass(eq=False)
class Exchange:
    prompt: dict
    following: list = field(default_factory=list)
    block: list = field(default_factory=list)  # that it last showed


class App:
    """Its store has facts, each of which is written as m_FACT_VERSION."""

    def __init__(self, turns, rng):
        self.turns = turns
        self.rng = rng
        self.count = 0
        self.exchanges = []
        self.kept = {}
        self.versions = dict.fromkeys([*WITH_IDS, *WITHOUT_IDS], 0)
        self.newest_passed = {}
        self.deleted = []
        self.last_view = []
        self.is_disrupted = False

    def text_of(self, fact):
        return f"m_{fact}_{self.versions[fact]}"

    def search(self):
        return self.rng.sample(list(self.versions), min(len(self.versions), self.rng.randint(1, 3)))

    def call(self, facts=None, unstored=(), extends=False):
        history = [item for each in self.exchanges for item in (each.prompt, *each.following)]
        passed = {}
        if facts is not None:
            found = [{"id": f if f in WITH_IDS else None, "text": self.text_of(f)} for f in facts]
            passed = {"memories": found}
            self.newest_passed |= {fact: self.text_of(fact) for fact in facts}
        reply = view(*history, *unstored, forget=self.deleted, **passed, **self.kept)
        messages = reply["view"]["messages"]
        self.kept = {"state": reply["view"]["state"]}

        assert reply["warnings"] == []
        blocks = [re.findall(r"m_\d_\d+", json.dumps(item)) for item in messages]
        self.assert_the_model_sees(facts or (), [text for block in blocks for text in block])
        if not self.is_disrupted:
            self.assert_earlier_turns_keep_their_blocks(blocks)
            assert not extends or messages[: len(self.last_view)] == self.last_view
        self.last_view = messages

    def assert_the_model_sees(self, facts, shown):
        """The first promise, which holds whatever has happened."""
        assert {self.text_of(fact) for fact in facts} <= set(shown)
        last_shown = {int(text[2]): text for text in shown}
        assert last_shown.keys() <= self.versions.keys()  # and nothing that was deleted
        for fact in last_shown.keys() & WITH_IDS:
            assert last_shown[fact] == self.newest_passed[fact]

    def assert_earlier_turns_keep_their_blocks(self, blocks):
        index = 0
        for exchange in self.exchanges:
            if exchange is not self.exchanges[-1]:
                assert blocks[index] == [m for m in exchange.block if int(m[2]) in self.versions]
            exchange.block = blocks[index]
            index += 1 + len(exchange.following)

    def unique(self, text):
        self.count += 1
        return f"{text} {self.count}"

    def answer(self):
        self.exchanges[-1].following.append(self.turns.answer(self.unique("Answer")))

    def ask(self, words, **how):
        self.exchanges.append(Exchange(self.turns.user(words)))
        self.call(self.search(), **how)

    def append(self):
        self.answer()
        self.ask(self.rng.choice(["yes", "go on", self.unique("Question")]), extends=True)

    def loop(self):
        call_id = self.unique("call").replace(" ", "")
        self.answer()
        self.exchanges[-1].following += [
            self.turns.call(call_id),
            self.turns.result(call_id, "a b"),
        ]
        if self.rng.random() < 0.3:
            self.call(self.search())
        else:
            self.call(extends=True)

    def trim(self):
        del self.exchanges[: self.rng.randrange(len(self.exchanges))]
        self.call()

    def edit(self):
        self.append()
        del self.exchanges[self.rng.randrange(len(self.exchanges)) :]
        self.ask(self.unique("Edited"))

    def regenerate(self):
        self.exchanges[-1].following.clear()
        self.call(self.rng.choice([None, self.search()]))

    def summarise(self):
        self.exchanges[:-1] = [Exchange(self.turns.user(self.unique("So far")))]
        self.call()

    def forget(self):
        if len(self.versions) > 3:
            fact = self.rng.choice(list(self.versions))
            versions = range(self.versions.pop(fact) + 1)
            self.deleted += [fact] if fact in WITH_IDS else [f"m_{fact}_{n}" for n in versions]
        self.call()

    def rewrite(self):
        self.rng.choice(self.exchanges).prompt = self.turns.user(self.unique("With a note"))
        self.call(self.search())

    def add_unstored_turn(self):
        self.call(
            self.search(), [self.turns.user(self.rng.choice(["Status?", self.unique("Step")]))]
        )

    def prefill(self):
        self.answer()
        self.ask("go on", unstored=[self.turns.answer("Narrator:")])

    def repeat(self):
        repeated = self.rng.choice(self.exchanges)
        self.exchanges.append(Exchange(repeated.prompt, repeated.following.copy()))
        self.call(self.search())

    def correct(self):
        fact = self.rng.choice(list(self.versions))
        self.versions[fact] += 1
        if self.rng.random() < 0.5:
            self.exchanges[-1].following.clear()
        self.call([fact])

    def lose_state(self):
        self.kept = {}
        self.call(self.search())


def run(name, seed, steps):
    app = App(FORMATS[name], rng := random.Random(f"{name} {seed}"))
    app.is_disrupted = steps != ORDINARY
    app.ask("Hello.")
    for step in rng.choices(steps, k=25):
        getattr(app, step)()


@pytest.mark.parametrize("name", FORMATS)
def test_answered_turns_keep_their_blocks_and_growth_only_extends_the_view(name):
    for seed in range(12):
        run(name, seed, ORDINARY)


@pytest.mark.parametrize("name", FORMATS)
def test_whatever_happens_the_model_sees_what_is_passed_and_ends_on_no_replaced_wording(name):
    for seed in range(20):
        run(name, seed, ORDINARY + DISRUPTIVE * 2)
