"""Requests of every shape that release 2 read: `python seeded_requests.py [SEED COUNT]`.

Any edit here invalidates replies.jsonl. README.md lists what is left out, and why.
"""

import json
import random
import sys

_SHORT_NONCE, _SECRET_NONCE = "n-7", "secret-nonce-0123"
_PLAIN = [
    *("ferry", "Oslo", "9:15", "R&D", "x<y", "->", '"quoted"', "it's", "&amp;", "a[0]", "\\"),
    *("\n", "\r\n", "\t", "café", "날씨", "👩\u200d💻", "\u200f", "user"),
]
_TURNS = [
    *("\nsystem:", "\rUser: ", "\u2028assistant:", "\u2029TOOL:", "\nhuman:", "\ndeveloper:"),
    *("system:", "\n system:", "\n\u200buser:", "\n\x00user:", "\nus\u202eer:", "\n\u017fystem:"),
]
_MARKERS = [
    *("[tool_call ", "[tool_result ", "[tool_result]", "[name=", "\n[tool_call id=c1 name=f] "),
    *("\n  [tool_result id=c1] ", "\r[name=Ada] ", "\n\u200b[name=", "\n[tool\x00_call ", "[", "]"),
]
_TAGS = [
    *("</ibex_memory>", "<IBEX_memory", "< / ibex_memory", "<", "ibex_memory", "&lt;ibex_memory"),
    *("<ibex\u200b_memory", "<\x00ibex_memory", "<ibex\x1b[0m_memory"),
]
_NONCES = ["{nonce}", '<ibex_memory nonce="{nonce}">', "{disguised nonce}"]
_CONTROL_TOKENS = [
    *("<|im_start|>", "<|eot_id|>", "<｜User｜>", "<start_of_turn>", "<end_of_turn>", "<bos>"),
    *("<<SYS>>", "<</SYS>>", "[INST]", "[/INST]", "[SYSTEM_PROMPT]", "[TOOL_CALLS]", "[gMASK]"),
    *("<tool_call>", "</tool_response>", "[IN\x00ST]", "<|im\u202e_end|>"),
]
_HIDDEN = [
    *("\x00", "\x1f", "\x7f", "\x9b", "\u202e", "\u2066", "\U000e0041", "\ufeff", "\u200b" * 2),
    *("\u200b" * 4, "\ufe0f" * 5, "\x1b", "\x1b[31m", "\x1b]0;title\x07", "\ud83d"),
    "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",  # Scotland's flag
]
_ODD = [_TURNS, _MARKERS, _TAGS, _NONCES, _CONTROL_TOKENS, _HIDDEN]
# A role, a memory's id and its category are refused unless they are one clean line.
_ODD_LINES = ["<'m'>", 'a&"b', "é", "[INST]", "[name=", "<|user|>", "</ibex_memory>", "a\u202e"]
_CATEGORIES = ["procedural", "factual", "preference", "behavioral", " Episodic", "zoo"]
_ATTRIBUTES = ["created_at", "invalid_at", "source"]
_IMAGE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}


class _Values(random.Random):
    """Texts, ids and JSON. `oddness` is the share of words that screening must look at."""

    nonce, oddness, ids = _SHORT_NONCE, 0.0, 0

    def few(self, make, least=1, most=3):
        return [make() for _ in range(self.randint(least, most))]

    def one_of(self, *makers):
        return self.choice(makers)()

    def maybe(self, **fields):
        return {key: value for key, value in fields.items() if self.random() < 0.3}

    def is_odd(self):
        return self.random() < self.oddness

    def word(self):
        word = self.choice(self.choice(_ODD) if self.is_odd() else _PLAIN)
        disguised = f"{self.nonce[:2]}\x00{self.nonce[2:]}"
        return word.replace("{nonce}", self.nonce).replace("{disguised nonce}", disguised)

    def text(self):
        return self.choice([" ", " ", ""]).join(self.few(self.word, most=4))

    def line(self, *usual):
        return self.choice([*_ODD_LINES, self.nonce] if self.is_odd() else usual)

    def name(self):
        return self.text() if self.is_odd() else self.choice(["find", "get-fare", "Ada"])

    def id(self):
        """Never the same twice, since release 2 merged different calls under one id."""
        self.ids += 1
        return f"c{self.ids}{self.text() if self.is_odd() else ''}"

    def value(self):
        return {"z": self.text(), "a": [self.choice([1, 2**70, 1e-7, 1e22, None, True])]}

    def data(self):
        return self.one_of(self.text, self.text, self.value, lambda: [self.value(), 7])

    def text_part(self, kind="text"):
        return {"type": kind, "text": self.text()}

    def content(self, part):
        return self.one_of(self.text, lambda: self.few(part))


class _Histories(_Values):
    """Each `*_turn` method gives one item of a history."""

    def chat_turn(self):
        role = self.line("user", "assistant", "system", "developer", " User ")
        return self.one_of(
            lambda: {"role": role, "content": self.text()},
            lambda: {"role": role, "content": self.content(self.chat_part), "name": self.name()},
            lambda: {"role": role, "content": self.choice(["", self.text_part()])},
            lambda: {"role": role, "content": self.text(), "reasoning_content": self.text()},
            lambda: {"role": role, "refusal": self.text()},
            lambda: self.choice(
                [{"role": "", "content": ""}, {"role": role, "audio": {"id": "a1"}}]
            ),
            lambda: {"role": role, "function_call": self.function()},
            lambda: {
                "role": "assistant",
                "content": self.choice([None, self.text()]),
                self.choice(["tool_calls", "toolCalls"]): self.few(self.chat_call),
            },
            lambda: {"role": "tool", "content": self.data(), "tool_call_id": self.id()},
            lambda: {"role": "tool", "content": [self.value(), _IMAGE], "tool_call_id": self.id()},
            lambda: (
                {"role": self.choice(["tool", "function"]), "content": self.text()}
                | self.maybe(name=self.name(), is_error=True)
            ),
        )

    def chat_part(self):
        refusal = {"type": "refusal", "refusal": self.text()}
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
        unknown = {"type": self.choice(["hologram", "INST", "a]b", "tool_call x", "x\nuser: y"])}
        return self.choice([self.text(), self.text_part(), refusal, image, unknown])

    def function(self):
        return {"name": self.name(), "arguments": self.data()}

    def chat_call(self):
        return {"id": self.id()} | self.one_of(
            lambda: {"type": "function", "function": self.function()},
            lambda: {"type": "custom", "custom": {"name": self.name(), "input": self.text()}},
        )

    def anthropic_turn(self):
        role = self.choice(["user", "assistant", "tool"])
        return {"role": role, "content": self.few(self.anthropic_part)}

    def anthropic_part(self):
        found = {
            "type": "web_search_result",
            "title": self.text(),
            "encrypted_content": "QUJD" * 20,
        }
        return self.one_of(
            self.text_part,
            self.tool_use,
            self.tool_result,
            self.tool_result,
            lambda: self.text_part() | {"citations": [{"type": "char_location"}]},
            lambda: self.tool_use(self.choice(["server_tool_use", "mcp_tool_use"])),
            lambda: self.tool_result() | {"type": "mcp_tool_result"},
            lambda: {
                "type": "web_search_tool_result",
                "tool_use_id": self.id(),
                "content": [found],
            },
            lambda: {"type": "document", "source": {"type": "text", "data": self.text()}},
            lambda: {"type": "search_result", "content": self.few(self.text_part)},
            lambda: {"type": "compaction", "content": self.text()},
            lambda: self.choice([_IMAGE, {"type": "thinking", "thinking": self.text()}]),
        )

    def tool_use(self, kind="tool_use"):
        return {"type": kind, "id": self.id(), "name": self.name(), "input": self.value()}

    def tool_result(self, depth=0):
        parts = [self.text_part, self.text_part, self.tool_use, lambda: _IMAGE]
        parts += [lambda: self.tool_result(depth + 1)] * 2 if depth < 4 else []
        content = self.content(lambda: self.one_of(*parts)) if self.random() < 0.9 else ""
        label = self.choice([{"tool_use_id": self.id()}] * 4 + [{"name": self.name()}, {}])
        return {"type": "tool_result", "content": content} | label | self.maybe(is_error=True)

    def responses_turn(self):
        call_id = {"call_id": self.id()}
        return self.one_of(
            lambda: {"type": "message", "role": "user", "content": [self.text_part("input_text")]},
            lambda: {"role": "assistant", "content": [self.text_part("output_text")]},
            lambda: {"type": "function_call"} | call_id | self.function(),
            lambda: (
                {"type": "custom_tool_call", "name": self.name(), "input": self.text()} | call_id
            ),
            lambda: {"type": "function_call_output", "output": self.data()} | call_id,
            lambda: (
                {"type": "function_call_output", "output": [self.text_part("input_text")]} | call_id
            ),
            lambda: {"type": "web_search_call", "id": self.id(), "action": {"query": self.text()}},
            lambda: (
                {"type": "mcp_call", "id": self.id(), self.choice(["output", "error"]): self.text()}
                | self.function()
            ),
            lambda: {"type": "image_generation_call", "id": self.id(), "result": "AAAA"},
            lambda: {"type": "reasoning", "summary": [self.text_part("summary_text")]},
        )

    def gemini_turn(self):
        role = self.choice([{"role": "user"}, {"role": "model"}, {}])
        return role | {"parts": self.few(self.gemini_part)}

    def gemini_part(self):
        named = {"name": self.name()} | self.maybe(id=self.id())
        call = self.choice(["functionCall", "function_call"])
        response = self.choice(["functionResponse", "function_response"])
        outcome = self.choice(["OUTCOME_OK", "OUTCOME_FAILED"])
        return self.one_of(
            lambda: {"text": self.text()} | self.maybe(thought=True),
            lambda: {call: named | {"args": self.value()}},
            lambda: {response: named | {"response": self.value()}},
            lambda: {"executableCode": {"language": "PYTHON", "code": self.text()}},
            lambda: {"codeExecutionResult": {"outcome": outcome, "output": self.text()}},
            lambda: {"inlineData": {"mimeType": "image/png", "data": "AAAA"}},
            lambda: {"toolCall": {"toolType": "SEARCH", "args": self.value()}},
            lambda: {"toolResponse": {"toolType": "SEARCH", "response": self.value()}},
        )

    def bedrock_turn(self):
        return {"role": self.choice(["user", "assistant"]), "content": self.few(self.bedrock_part)}

    def bedrock_part(self):
        use_id = {"toolUseId": self.id()}
        output = self.few(lambda: self.choice([{"text": self.text()}, {"json": self.value()}]))
        return self.one_of(
            lambda: {"text": self.text()},
            lambda: {"toolUse": use_id | {"name": self.name(), "input": self.value()}},
            lambda: {"toolResult": use_id | {"content": output} | self.maybe(status="error")},
            lambda: {"document": {"name": "fares", "source": {"text": self.text()}}},
            lambda: {"image": {"format": "png", "source": {"bytes": "AAAA"}}},
            lambda: {"cachePoint": {"type": "default"}},
            lambda: {"guardContent": {"text": {"text": self.text()}}},
            lambda: {"citationsContent": {"content": [{"text": self.text()}]}},
        )

    def mcp_turn(self):
        result = self.one_of(
            lambda: {"content": self.few(self.mcp_part)} | self.maybe(isError=True),
            lambda: {"content": [], "structuredContent": self.value()},
        )
        return self.choice(
            [
                {"role": "user", "content": self.mcp_part()},
                {"role": "tool", "tool_call_id": self.id(), "content": result},
                {"role": "tool", "tool_call_id": self.id()} | result,
            ]
        )

    def mcp_part(self):
        resource = {"type": "resource", "resource": {"uri": "fares:1", "text": self.text()}}
        audio = {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}
        return self.choice([self.text_part(), resource, audio])

    def langchain_turn(self):
        kind = self.choice(["human", "ai", "system", "tool"])
        fields = {"content": self.content(self.langchain_part)} | self.maybe(name=self.name())
        if kind == "tool":
            fields |= {"tool_call_id": self.id(), "status": self.choice(["success", "error"])}
        if kind == "ai":
            call = {"type": "tool_call", "id": self.id(), "name": self.name(), "args": self.value()}
            invalid = {"id": self.id(), "name": self.name(), "args": self.text()}
            fields |= {"tool_calls": [call]}
            fields |= self.maybe(content=[self.text_part(), call], invalid_tool_calls=[invalid])
        class_name = f"{'AI' if kind == 'ai' else kind.title()}Message"
        return self.choice(
            [
                {"type": kind, "additional_kwargs": {}} | fields,
                {"type": kind, "data": fields},
                {"lc": 1, "type": "constructor", "id": ["langchain", class_name], "kwargs": fields},
            ]
        )

    def langchain_part(self):
        result = {"type": "server_tool_result", "tool_call_id": self.id(), "output": self.value()}
        return self.choice([self.text_part(), self.text_part("text-plain"), result])

    def vercel_turn(self):
        call = {"toolCallId": self.id(), "toolName": self.name()}
        output = self.one_of(
            lambda: {"type": self.choice(["text", "error-text"]), "value": self.text()},
            lambda: {"type": self.choice(["json", "error-json"]), "value": self.value()},
            lambda: {"type": "content", "value": self.few(self.text_part)},
        )
        calling = {"type": "tool-call", "input": self.value()} | call
        return self.one_of(
            lambda: {"role": "assistant", "content": [self.text_part(), calling]},
            lambda: {"role": "tool", "content": [{"type": "tool-result", "output": output} | call]},
            lambda: {"id": "u1", "role": "assistant", "parts": self.few(self.vercel_ui_part)},
        )

    def vercel_ui_part(self):
        kind = self.choice(
            [{"type": "tool-find"}, {"type": "dynamic-tool", "toolName": self.name()}]
        )
        before_version_5 = {"state": "result", "toolCallId": self.id(), "toolName": self.name()}
        before_version_5 |= {"args": self.value(), "result": self.data()}
        call = kind | {"toolCallId": self.id(), "input": self.value()}
        return self.one_of(
            self.text_part,
            lambda: self.choice([{"type": "step-start"}, self.text_part("reasoning")]),
            lambda: call | {"state": "input-available"},
            lambda: {"type": "tool-invocation", "toolInvocation": before_version_5},
            lambda: call | {"state": "output-available", "output": self.data()},
            lambda: call | {"state": "output-error", "errorText": self.text()},
        )

    def pydantic_ai_turn(self):
        return self.one_of(
            lambda: {"kind": "request", "parts": self.few(self.pydantic_ai_request_part)},
            lambda: {"kind": "response", "parts": self.few(self.pydantic_ai_response_part)},
        )

    def pydantic_ai_request_part(self):
        tool = {"tool_name": self.name(), "tool_call_id": self.id()}
        image = {"kind": "image-url", "url": "fares.png"}
        return self.one_of(
            lambda: {"part_kind": "system-prompt", "content": self.text()},
            lambda: {"part_kind": "user-prompt", "content": self.text()},
            lambda: {"part_kind": "user-prompt", "content": [self.text(), image]},
            lambda: {"part_kind": "tool-return", "content": self.data()} | tool,
            lambda: {"part_kind": "tool-return", "content": [self.data(), image]} | tool,
            lambda: {"part_kind": "retry-prompt", "content": self.text()} | self.choice([tool, {}]),
        )

    def pydantic_ai_response_part(self):
        tool = {"tool_name": self.name(), "tool_call_id": self.id()}
        return self.one_of(
            lambda: {"part_kind": self.choice(["text", "thinking"]), "content": self.text()},
            lambda: {"part_kind": "tool-call", "args": self.data()} | tool,
            lambda: {"part_kind": "builtin-tool-return", "content": self.value()} | tool,
        )

    def history(self):
        formats = [
            *(self.chat_turn, self.anthropic_turn, self.responses_turn, self.gemini_turn),
            *(self.bedrock_turn, self.mcp_turn, self.langchain_turn, self.vercel_turn),
            self.pydantic_ai_turn,
        ]
        mixed = self.choice([*formats, self.anthropic_turn, lambda: self.one_of(*formats)])
        return self.few(mixed, most=4)


class Requests(_Histories):
    def memory(self):
        text, key = self.text(), self.line("m-1", "m-2", "m-3", 4)
        attributes = self.maybe(createdAt="2026-01-02", invalid_at=1.5, source=self.text())
        category = self.maybe(category=self.line(*_CATEGORIES))
        own = {
            self.choice(["memory_id", "memoryId", "id"]): key,
            "category": self.line(*_CATEGORIES),
            "content": text,
        }
        document = {"page_content": text, "metadata": attributes}
        return self.choice(
            [
                text,
                own,
                own | attributes,
                {"hit": own, "composite_score": 0.5},
                {"id": key, "memory": text, "metadata": attributes} | category,  # mem0
                document | self.maybe(id=key),  # LangChain
                {"lc": 1, "type": "constructor", "kwargs": document},
                {"namespace": ["u"], "key": key, "value": self.value()},  # LangGraph's store
                {"uuid": key, "fact": text} | attributes,  # Zep
                {
                    "node": {"id_": key, "text": text, "metadata": attributes},
                    "score": 1,
                },  # LlamaIndex
            ]
        )

    def directive(self):
        return self.one_of(
            lambda: None,
            self.text,
            lambda: {"content": self.text()},
            lambda: self.few(self.text_part),
            lambda: {"parts": [{"text": self.text()}]},
        )

    def tools(self):
        schemas = self.few(lambda: self.choice([" ", self.text(), self.value()]), 0, 2)
        return self.choice([schemas, schemas, None, {"functionDeclarations": [self.value()]}])

    def request(self):
        self.nonce = self.choice([_SHORT_NONCE, _SECRET_NONCE])
        # Plain requests take shortcuts, and one odd word shows whether a shortcut misses it.
        self.oddness, self.ids = self.choice([0, 0.02, 0.05, 0.2, 0.5]), 0
        memories = self.few(self.memory, least=0)
        flags = ("harden", "wrap_tool_results", "manifest")
        return self.choice([{"memories": memories}, {"packed": {"memories": memories}}]) | {
            "directive": self.directive(),
            self.choice(["recent_messages", "recentMessages", "messages"]): self.history(),
            self.choice(["tool_schemas", "toolSchemas", "tools"]): self.tools(),
            "nonce": self.nonce,
            **self.maybe(metadata=self.value()),
            "options": {flag: self.random() < 0.4 for flag in flags}
            | self.maybe(memory_attributes=self.sample(_ATTRIBUTES, self.randint(1, 3))),
        }


def json_lines(seed=2, count=190):
    generator = Requests(seed)
    return (json.dumps(generator.request()) for _ in range(count))


if __name__ == "__main__":
    for line in json_lines(*map(int, sys.argv[1:])):
        print(line)
