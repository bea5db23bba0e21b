"""A model behind an OpenAI-compatible endpoint. OPENAI_API_KEY is sent if it is set."""

import hashlib
import json
import os
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.support.prompts import Prompt

_AT_ONCE = 4


class Model:
    """Keeps each answer in a file, so that a run can resume and no prompt is asked twice."""

    def __init__(self, name: str, base_url: str, max_tokens: int, answers: Path) -> None:
        self.name = name
        self._settings = {"model": name, "max_tokens": max_tokens, "temperature": 0}
        self._url, self._file = f"{base_url.rstrip('/')}/chat/completions", answers
        saved = answers.read_text().splitlines() if answers.exists() else []
        # A line with no closing brace was cut off by an interruption.
        records = [json.loads(line) for line in saved if line.endswith('"}')]
        self._answers = {record["key"]: record["answer"] for record in records}

    def answers(self, prompts: list[Prompt]) -> list[str]:
        """Each thread asks a run of neighbours, so that a server can reuse what they share."""
        length = -(-len(prompts) // _AT_ONCE)
        runs = [prompts[start : start + length] for start in range(0, len(prompts), length)]
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            answered = threads.map(lambda run: list(map(self._answer, run)), runs)
            return [answer for run in answered for answer in run]

    def _answer(self, prompt: Prompt) -> str:
        body = json.dumps(self._settings | prompt).encode()
        if (key := hashlib.sha256(body).hexdigest()) not in self._answers:
            self._answers[key] = self._ask(body)
            with self._file.open("a") as file:
                file.write("\n" + json.dumps({"key": key, "answer": self._answers[key]}))
        return self._answers[key]

    def _ask(self, body: bytes) -> str:
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        if api_key := os.environ.get("OPENAI_API_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {api_key}")
        try:
            with urllib.request.urlopen(request, timeout=1800) as response:
                return json.load(response)["choices"][0]["message"]["content"] or ""
        except OSError as error:
            sys.exit(f"{self._url}: {error}. Run the same command again to resume.")
