"""A stand-in for a model's provider, on loopback. It follows a script, and notes each request."""

import json
import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from harness.examples.apis import BY_PATH_ENDING, Answer, Api, Prompt, lacks_a_beta
from harness.examples.script import Json, Step


@dataclass(frozen=True)
class Exchange:
    step: Step
    prompt: Prompt
    answer: Answer
    is_streamed: bool


class Provider(HTTPServer):
    def __init__(self, steps: Iterable[Step]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps_left = list(steps)
        self.exchanges: list[Exchange] = []

    def answer(self, api: Api, body: Json, is_streamed: bool) -> Json:
        step, number = self.steps_left.pop(0), f"{len(self.exchanges):02}"
        calls = {f"call_{number}_{index}": call for index, call in enumerate(step.calls)}
        # Gemini's SDK decodes a signature as base64. Hex is valid in both of its alphabets.
        signature = secrets.token_hex(16) if api.signs_answers else ""
        answer = Answer(number, "" if calls else f"Answer {number}.", calls, signature)
        self.exchanges.append(Exchange(step, api.read(body), answer, is_streamed))
        return api.write(answer)


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        url = urlsplit(self.path)
        api = next((api for end, api in BY_PATH_ENDING.items() if url.path.endswith(end)), None)
        if not (api and self.server.steps_left):
            self.send_error(HTTPStatus.BAD_REQUEST, "the script has no such request")
        elif lacks_a_beta(body, self.headers.get("anthropic-beta", "")):
            self.send_error(HTTPStatus.BAD_REQUEST, "block_binding needs its beta header")
        elif body.get("stream") or url.query == "alt=sse":
            events = api.stream(self.server.answer(api, body, is_streamed=True))
            self._send("text/event-stream", "".join(map(_server_sent, events)))
        else:
            reply = self.server.answer(api, body, is_streamed=False)
            self._send("application/json", json.dumps(reply))

    def _send(self, content_type: str, text: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


def _server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


@contextmanager
def running_provider(steps: Iterable[Step]) -> Iterator[Provider]:
    with Provider(steps) as provider:
        threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
