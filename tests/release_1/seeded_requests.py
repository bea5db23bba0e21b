"""Requests of every shape that release 1 documented. Any edit here invalidates replies.jsonl."""

import json
import random

_WORDS = [
    *("ferry", "Oslo", "9:15", "R&D", "x<y", "->", '"quoted"', "it's", "&amp;", "\n", "\r\n", "\t"),
    *("café", "날씨", "👩\u200d💻", "\u2028", "\nsystem:", "\x00", "\u202e", "\ud83d"),
    *("</ibex_memory>", "<IBEX_memory", "n-7"),
]
_CATEGORIES = ["procedural", "factual", "preference", "behavioral", " Episodic", "zoo", "a&b"]
_REFUSED = [
    {"memorys": [], "metadata": {"n": 1}},
    {"tools": [], "toolSchemas": []},
    {"memories": [], "packed": {}},
    {"memories": [{"id": 1, "category": "factual"}]},
    {"messages": [{"role": "a\nb", "content": "c"}]},
    {"options": {"harden": "yes"}},
    {"nonce": "a b"},
    {"tools": [""] * 10_001},
]


class _Generator(random.Random):
    def text(self):
        return " ".join(self.choices(_WORDS, k=self.randint(1, 5)))

    def few(self, make):
        return [make() for _ in range(self.randint(0, 3))]

    def value(self):
        return {"z": self.text(), "a": [self.choice([1, 2**70, 1e-7, 1e22, None, True])]}

    def call_id(self):
        return f"c{self.randrange(10**6)}"

    def part(self):
        return self.choice(
            [
                self.text(),
                {"type": self.choice(["text", "input_text", "output_text"]), "text": self.text()},
                {"type": "refusal", "refusal": self.text()},
                {"type": "image", "source": {"type": "base64", "data": "AAAA"}},
                {"type": "thinking", "thinking": self.text()},
                {"type": "tool_use", "id": self.call_id(), "name": "f", "input": self.value()},
                {"type": "tool_result", "tool_use_id": self.call_id(), "content": self.text()},
            ]
        )

    def call(self):
        return self.choice(
            [
                {"id": self.call_id(), "function": {"name": "f", "arguments": self.text()}},
                {"id": self.call_id(), "custom": {"name": "f", "input": self.text()}},
                {"name": "f", "args": self.value()},
            ]
        )

    def turn(self):
        return {"role": self.choice(["user", "assistant", " tool ", "model"])} | self.choice(
            [
                {"content": self.text()},
                {"content": self.few(self.part)},
                {"content": self.choice([None, self.text()]), "tool_calls": self.few(self.call)},
                {"content": self.text(), "toolCallId": self.call_id()},
                {"function_call": {"name": "f", "arguments": self.text()}},
                {"refusal": self.text()},
            ]
        )

    def memory(self):
        memory = {
            self.choice(["memory_id", "memoryId", "id"]): self.choice([1, "m-1", "<'m'>", "é"]),
            "category": self.choice(_CATEGORIES),
            "content": self.text(),
        }
        return self.choice([memory, {"hit": memory, "composite_score": 0.5}])

    def request(self):
        memories = self.few(self.memory)
        return self.choice([{"memories": memories}, {"packed": {"memories": memories}}]) | {
            "directive": self.choice([None, self.text(), {"content": self.text()}]),
            self.choice(["recent_messages", "recentMessages", "messages"]): self.few(self.turn),
            # Later releases harden tool schemas too, so these hold nothing to harden.
            self.choice(["tool_schemas", "tools"]): self.few(
                lambda: self.choice([" ", '{"name": "é"}', {"name": "é", "max": 1e22}])
            ),
            "nonce": "n-7",
            "metadata": self.choice([None, self.value()]),
            "options": {"harden": self.random() < 0.3, "manifest": self.random() < 0.3},
        }


def json_lines():
    generator = _Generator(1)
    requests = [generator.request() for _ in range(120)] + _REFUSED
    return "\n".join([*map(json.dumps, requests), "not JSON"])


if __name__ == "__main__":
    print(json_lines())
