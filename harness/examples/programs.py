"""How each example is started, so that it talks only to the broker and the stand-in provider."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.examples.apis import Json
from worker.config import PREFIX

NODE_EXAMPLE = "vercel_ai"
_MESSAGE_TYPES = {
    "anthropic_messages": "anthropic.types:MessageParam",
    "openai_chat": "openai.types.chat:ChatCompletionMessageParam",
    "openai_responses": "openai.types.responses:ResponseInputItemParam",
    "gemini": "google.genai.types:Content",
    "langchain_agent": "langchain_core.messages:AnyMessage",
    "pydantic_ai_agent": "pydantic_ai:ModelMessage",
    "openai_agents": "agents:TResponseInputItem",
}
EXAMPLES = (*_MESSAGE_TYPES, NODE_EXAMPLE)


def run_example(name: str, amqp_url: str, provider_url: str) -> tuple[list[Json], str]:
    """Return the observer's notes, and what went wrong if the program failed."""
    with tempfile.NamedTemporaryFile() as notes:
        variables = _variables(name, amqp_url, provider_url) | {"EXAMPLE_NOTES": notes.name}
        try:
            ran = subprocess.run(
                _command(name), env=variables, capture_output=True, text=True, timeout=180
            )
            failure = f"exit code {ran.returncode}\n{ran.stderr}" if ran.returncode else ""
        except (FileNotFoundError, subprocess.TimeoutExpired) as error:
            failure = str(error)
        return list(map(json.loads, notes)), failure


def _command(name: str) -> list[str]:
    if name == NODE_EXAMPLE:
        observer = Path(__file__).with_name("observe.mjs").as_uri()
        return ["node", "--import", observer, f"examples/node/{name}.mjs"]
    example = f"examples/chat/{name}.py"
    return [sys.executable, "-m", "harness.examples.observe", example, _MESSAGE_TYPES[name]]


def _variables(name: str, amqp_url: str, provider_url: str) -> dict[str, str]:
    """Only PATH is inherited, so no real key, proxy or tracing endpoint can be picked up."""
    return {
        "PATH": os.environ["PATH"],
        f"{PREFIX}AMQP_URL": amqp_url,
        # Vercel's provider wants the version in the URL, and Anthropic's own SDK adds it.
        "ANTHROPIC_BASE_URL": f"{provider_url}/v1" if name == NODE_EXAMPLE else provider_url,
        "OPENAI_BASE_URL": f"{provider_url}/v1",
        "GOOGLE_GEMINI_BASE_URL": provider_url,
        "ANTHROPIC_API_KEY": "unused",
        "OPENAI_API_KEY": "unused",
        "GEMINI_API_KEY": "unused",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "OTEL_SDK_DISABLED": "true",
    }
