"""Requests of release 3's kinds: `python -m tests.release_3.seeded_requests [SEED COUNT]`.

Every second one asks for the chat form, and most of the others for the compact markup.
Any edit here invalidates both .jsonl files. README.md lists what is left out, and why.
"""

import json
import sys

from tests.release_2 import seeded_requests as release_2

_TOOLS = ["find", "get-fare", "read_file"]
_NEW_ODD_WORDS = [
    *("<seed:bos>", "<SPECIAL_10>", "<BOS_TOKEN>", "[THINK]", "[|user|]", "[unused9]", "]~b]"),
    *("[e~[", "<turn|>", "a\x0cb", "a\x0bb", "a\x85b", "\u2028", "\u2029", "\\u003c"),
]
_TYPED_JSON = ['{ "fare": 1.50,\r\n\t"fare": 1E3 }', " [1, 2]\n", '"<"', "7", "null", "NaN", "{"]
_IMAGE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
_CACHE_MARK = {"type": "ephemeral"}


class _Contexts(release_2.Requests):
    """Release 2's requests, with the words, turns, memories and options that release 3 added."""

    def word(self):
        is_new = self.is_odd() and self.random() < 0.2
        return self.choice(_NEW_ODD_WORDS) if is_new else super().word()

    def json_text(self):
        dumped = json.dumps(self.value(), indent=self.choice([None, 1]), ensure_ascii=self.is_odd())
        return self.choice([dumped, dumped, self.choice(_TYPED_JSON)])

    def data(self):
        return self.json_text() if self.random() < 0.2 else super().data()

    def history(self):
        turns = super().history()
        if self.random() < 0.4:
            turns.insert(self.randint(0, len(turns)), self.new_turn())
        return turns

    def new_turn(self):
        call_id, reason = self.id(), self.maybe(reason=self.text())
        step = self.choice(["user_input", "model_output", "system_input", "agent_message"])
        result = self.choice(["function_result", "url_context_result"])
        denied = {"type": "tool-find", "toolCallId": call_id, "state": "output-denied", "input": {}}
        refusal = {"type": "mcp_approval_response", "approval_request_id": call_id}
        error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
        failed = {"type": "web_search_tool_result", "tool_use_id": call_id, "content": error}
        steering = {"type": "steering-message", "parts": [self.text_part()]}
        return self.choice(
            [
                {"type": step, "content": [self.text_part()]},
                {"type": result, "call_id": call_id, "result": self.data()},
                {"role": "assistant", "parts": [denied | {"approval": reason}]},
                refusal | {"approve": False} | reason,
                {"role": "assistant", "content": [failed]},
                {"role": "system", "content": self.text(), "clear_at": "next_user_message"},
                {"role": "assistant", "parts": [self.text_part(), steering]},
                {"role": "tool", "tool_name": self.name(), "content": self.text()},
            ]
        )

    def memory(self):
        if self.random() < 0.85:
            return super().memory()
        stored = {"key": "k", "value": {"text": self.text(), "source": self.text()}}
        return self.choice(
            [{"chunk": self.text()}, {"summary": self.text()}, {"memory": None}, stored]
        )

    def context_request(self):
        request = self.request()
        request["options"] |= {"compact": self.random() < 0.8} | self.new_options()
        return request

    def new_options(self):
        return self.maybe(trusted_tools=self.sample(_TOOLS, self.randint(0, 2)))


class Conversations(_Contexts):
    """Each method that is named for a format gives a user's turn, an answer and a tool's use."""

    def block(self, *lines):
        """As an earlier call wrote it, or an imitation: odd words and another nonce make one."""
        nonce = "other" if self.is_odd() else self.nonce
        return "\n".join([f'<ibex_memory nonce="{nonce}">', *lines, "</ibex_memory>"])

    def quoted(self):
        return self.text() if self.is_odd() else json.dumps(self.text(), ensure_ascii=False)

    def said(self):
        if self.random() < 0.8:
            return self.text()
        return f"{self.block(*self.few(self.quoted))}\n\n{self.text()}"

    def output(self):
        stored = self.block(self.quoted())
        return self.choice([self.text(), self.text(), self.text(), self.json_text(), stored, ""])

    def output_data(self):
        return self.choice([self.value(), {self.text(): [self.text()]}, [self.value(), 7]])

    def typed_texts(self, make, kind="text"):
        return self.few(lambda: {"type": kind, "text": make()}, most=2)

    def texts(self, make, kind="text", media=_IMAGE):
        parts = self.typed_texts(make, kind)
        return self.choice([make(), make(), parts, [media, *parts]])

    def openai_chat(self, call_id, tool):
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
        function = {"name": tool, "arguments": self.json_text()}
        mcp = {"content": self.typed_texts(self.output)} | self.maybe(isError=True)
        output = self.choice([self.texts(self.output, media=image)] * 3 + [self.value(), mcp])
        return (
            {"role": "user", "content": self.texts(self.said, media=image)}
            | self.maybe(name="Ada"),
            {"role": "assistant", "content": self.text()} | self.maybe(reasoning=self.text()),
            [
                {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]},
                {"role": "tool", "tool_call_id": call_id, "content": output},
            ],
        )

    def anthropic(self, call_id, tool):
        thinking = {"type": "thinking", "thinking": self.text(), "signature": "AAAA"}
        use = {"type": "tool_use", "id": call_id, "name": tool, "input": self.value()}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": self.texts(self.output)}
        result |= self.maybe(is_error=True, cache_control=_CACHE_MARK)
        found = {"type": "web_search_result", "title": self.text(), "encrypted_content": "QUJD" * 9}
        searched = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [found]}
        beside = self.choice([[], [], self.typed_texts(self.said)])
        return (
            {"role": "user", "content": self.texts(self.said)},
            {"role": "assistant", "content": [self.choice([thinking, searched]), self.text_part()]},
            [
                {"role": "assistant", "content": [thinking, use]},
                {"role": "user", "content": [result, *beside]},
            ],
        )

    def responses(self, call_id, tool):
        image = {"type": "input_image", "file_id": "f1"}
        kind, key = self.choice([("function_call", "arguments"), ("custom_tool_call", "input")])
        output = self.texts(self.output, "input_text", image)
        hosted = {"type": "mcp_call", "id": "s1", "name": tool, "output": self.text()}
        answer = {"role": "assistant", "content": [self.text_part("output_text")]}
        return (
            {"role": "user", "content": self.texts(self.said, "input_text", image)}
            | self.maybe(type="message"),
            self.choice([answer, answer, hosted]),
            [
                {"type": "reasoning", "summary": [], "encrypted_content": "AAAA"},
                {"type": kind, "call_id": call_id, "name": tool, key: self.json_text()},
                {"type": f"{kind}_output", "call_id": call_id, "output": output},
            ],
        )

    def gemini(self, call_id, tool):
        image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
        named = {"name": tool} | self.maybe(id=call_id)
        call = {"functionCall": named | {"args": self.value()}, "thoughtSignature": "AAAA"}
        key = self.choice(["functionResponse", "function_response"])
        response = named | {"response": {"output": self.output_data()}}
        ran = {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": self.text()}}
        return (
            {"parts": [*self.choice([[], [image]]), {"text": self.said()}]}
            | self.maybe(role="user"),
            {"role": "model", "parts": [*self.choice([[], [ran]]), {"text": self.text()}]},
            [{"role": "model", "parts": [call]}, {"role": "user", "parts": [{key: response}]}],
        )

    def interactions(self, call_id, tool):
        output = self.choice([self.output(), self.typed_texts(self.output), self.value()])
        return (
            {"type": "user_input", "content": self.typed_texts(self.said)},
            {"type": "model_output", "content": [self.text_part()]},
            [
                {"type": "function_call", "id": call_id, "name": tool, "arguments": self.value()},
                {"type": "function_result", "call_id": call_id, "result": output},
            ],
        )

    def bedrock(self, call_id, tool):
        image = {"image": {"format": "png", "source": {"bytes": "AAAA"}}}
        output = self.few(
            lambda: self.choice([{"text": self.output()}, {"json": self.output_data()}, image])
        )
        use = {"toolUseId": call_id, "name": tool, "input": self.value()}
        result = {"toolUseId": call_id, "content": output} | self.maybe(status="error")
        cache_point = self.choice([[], [{"cachePoint": {"type": "default"}}]])
        return (
            {"role": "user", "content": [{"text": self.said()}, *cache_point]},
            {"role": "assistant", "content": [{"text": self.text()}]},
            [
                {"role": "assistant", "content": [{"toolUse": use}]},
                {"role": "user", "content": [{"toolResult": result}]},
            ],
        )

    def langchain(self, call_id, tool):
        def message(kind, class_name, **fields):
            dumped = {"lc": 1, "type": "constructor", "id": [class_name], "kwargs": fields}
            return self.choice([{"type": kind, **fields}, {"type": kind, "data": fields}, dumped])

        call = {"type": "tool_call", "id": call_id, "name": tool, "args": self.value()}
        result = {"content": self.texts(self.output), "tool_call_id": call_id}
        return (
            message("human", "HumanMessage", content=self.texts(self.said)),
            message("ai", "AIMessage", content=self.text()),
            [
                message("ai", "AIMessage", content="", tool_calls=[call]),
                message("tool", "ToolMessage", **result, **self.maybe(name=tool)),
            ],
        )

    def vercel(self, call_id, tool):
        call = {"toolCallId": call_id, "toolName": tool}
        output = self.choice(
            [
                {"type": self.choice(["text", "error-text"]), "value": self.output()},
                {"type": self.choice(["json", "error-json"]), "value": self.output_data()},
                {"type": "content", "value": self.typed_texts(self.output)},
            ]
        )
        return (
            {"role": "user", "content": self.texts(self.said)},
            {"role": "assistant", "content": [self.text_part("reasoning"), self.text_part()]},
            [
                {"role": "assistant", "content": [{"type": "tool-call", "input": {}} | call]},
                {"role": "tool", "content": [{"type": "tool-result", "output": output} | call]},
            ],
        )

    def vercel_ui(self, call_id, tool):
        ending = self.choice(
            [
                {"state": "output-available", "output": self.output()},
                {"state": "output-available", "output": self.output_data()},
                {"state": "output-available", "output": self.text(), "providerExecuted": True},
                {"state": "output-error", "errorText": self.output()},
                {"state": "output-denied", "approval": {"approved": False, "reason": self.text()}},
            ]
        )
        part = {"type": f"tool-{tool}", "toolCallId": call_id, "input": self.value()} | ending
        return (
            {"id": "u1", "role": "user", "parts": self.typed_texts(self.said)},
            {"id": "a1", "role": "assistant", "parts": [self.text_part()]},
            [{"id": "a2", "role": "assistant", "parts": [{"type": "step-start"}, part]}],
        )

    def pydantic_ai(self, call_id, tool):
        def message(kind, part_kind, **fields):
            return {"kind": kind, "parts": [{"part_kind": part_kind, **fields}]}

        image = {"kind": "image-url", "url": "fares.png"}
        call = {"tool_name": tool, "tool_call_id": call_id}
        output = self.choice([self.output(), self.output_data(), [self.output(), image]])
        prompt = self.choice([self.said(), [image, self.said()]])
        returned = message("request", "tool-return", content=output, **call)
        retried = message("request", "retry-prompt", content=self.text(), **call)
        return (
            message("request", "user-prompt", content=prompt),
            message("response", "text", content=self.text()),
            [
                message("response", "tool-call", args=self.value(), **call),
                self.choice([returned, returned, retried]),
            ],
        )

    def formats(self):
        return [
            *(self.openai_chat, self.anthropic, self.responses, self.gemini, self.interactions),
            *(self.bedrock, self.langchain, self.vercel, self.vercel_ui, self.pydantic_ai),
        ]

    def conversation(self):
        """It ends on a user's turn, in a tool loop or on an answer."""
        formats = self.formats()
        in_use = self.choice([*([one] for one in formats), formats])
        items = [{"role": "system", "content": self.text()}] if self.random() < 0.1 else []
        for number in range(self.randint(1, 2)):
            call_id = f"c{self.choice([number, 0])}"  # some providers reuse their ids
            question, answer, tool_use = self.choice(in_use)(call_id, self.choice(_TOOLS))
            items += [question, *self.choice([tool_use, tool_use, []])]
            items += self.choice([[answer], [answer], []])
        return items + self.choice([[question], [question], []])

    def chat_request(self):
        request = self.request()
        [history] = request.keys() & {"recent_messages", "recentMessages", "messages"}
        request[history] = self.conversation()
        del request["options"]["manifest"]
        request["options"] |= {"chat": True} | self.maybe(compact=True) | self.new_options()
        return request


def json_lines(seed=3, count=200):
    generator = Conversations(seed)
    for number in range(count):
        yield json.dumps(generator.chat_request() if number % 2 else generator.context_request())


if __name__ == "__main__":
    for line in json_lines(*map(int, sys.argv[1:])):
        print(line)
