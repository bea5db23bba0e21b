"""A stand-in for a model's provider, on loopback, that holds one conversation.

As current Claude models do, it refuses a request in which anything before an earlier answer has
changed. It holds every API to that rule, since their prompt caches need the same.
"""

import json
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from harness.examples.apis import BY_PATH_ENDING, Answer, Json, Prompt

Script = Sequence[Sequence[Json]]  # for each answer, its calls' arguments; with none, it is text


class RefusedError(Exception):
    pass


class Provider(HTTPServer):
    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.prompts: list[Prompt] = []  # those that were answered
        self.answers: list[Answer] = []
        self.refusals: list[str] = []
        self._script = script

    def answer(self, path: str, body: Json) -> Json:
        api = next((api for end, api in BY_PATH_ENDING.items() if path.endswith(end)), None)
        if api is None:
            raise RefusedError(f"no API is served at {path}")
        prompt = api.read(body)
        if self.prompts:
            added = json.dumps(_added_items(self.prompts[-1], prompt))
            last = self.answers[-1]
            if not all(mark in added for mark in (last.text, *last.calls)):
                raise RefusedError("the last answer is missing")
            if api.signs_answers and last.signature not in added:
                raise RefusedError("the last answer's signature is missing")
        self.answers.append(self._next_answer())
        self.prompts.append(prompt)
        return api.write(self.answers[-1])

    def _next_answer(self) -> Answer:
        number = len(self.answers) + 1
        if number > len(self._script):
            raise RefusedError("the script has no more answers")
        calls = {f"call_{number}_{n}": call for n, call in enumerate(self._script[number - 1])}
        text = "" if calls else f"Answer {number}."
        # Gemini's SDK decodes a signature as base64. Hex is valid in both of its alphabets.
        return Answer(str(number), text, calls, signature=secrets.token_hex(16))


def _added_items(earlier: Prompt, later: Prompt) -> list[Json]:
    if later.system != earlier.system:
        raise RefusedError("the system prompt has changed")
    if later.tools != earlier.tools:
        raise RefusedError("the tools have changed")
    for index, item in enumerate(earlier.items):
        if later.items[index : index + 1] != [item]:
            raise RefusedError(f"item {index}, before an earlier answer, has changed")
    return later.items[len(earlier.items) :]


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            status, reply = HTTPStatus.OK, self.server.answer(urlsplit(self.path).path, body)
        except RefusedError as refusal:
            self.server.refusals.append(str(refusal))
            error = {"type": "invalid_request_error", "message": str(refusal)}
            status, reply = HTTPStatus.BAD_REQUEST, {"type": "error", "error": error}
        written = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(written)))
        self.end_headers()
        self.wfile.write(written)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def running_provider(script: Script) -> Iterator[Provider]:
    with Provider(script) as provider:
        threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
