"""How each example is run, so that it talks only to the stand-in provider and our own broker."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from harness.examples import warnings_as_errors
from harness.examples.checks import Run
from harness.examples.provider import running_provider
from harness.examples.script import AFTER_THE_RESTART, BEFORE_THE_RESTART, ROOT, Delegation, steps
from ibex_formatter.config import PREFIX


@dataclass(frozen=True)
class Example:
    file: str
    delegation: Delegation = None
    arguments: tuple[str, ...] = ()
    marks_its_directive: bool = False
    most_lines: int = 16  # spent on the formatter

    @property
    def path(self) -> Path:
        return ROOT / "examples" / self.file

    @property
    def is_node(self) -> bool:
        return self.path.suffix == ".mjs"


# Its hook comes twice, as sync and as async.
_LANGCHAIN = Example("chat/langchain_agent.py", "subagent", marks_its_directive=True, most_lines=23)
EXAMPLES = {
    "anthropic_messages": Example("chat/anthropic_messages.py"),
    "openai_chat": Example("chat/openai_chat.py"),
    "openai_responses": Example("chat/openai_responses.py"),
    "gemini": Example("chat/gemini.py"),
    "langchain_agent": _LANGCHAIN,
    "langchain_async": replace(_LANGCHAIN, arguments=("--async",)),
    "pydantic_ai_agent": Example("chat/pydantic_ai_agent.py", "subagent"),
    "openai_agents": Example("chat/openai_agents.py", "handoff"),
    "vercel_ai": Example("node/vercel_ai.mjs", "subagent"),
}


class ProgramError(Exception):
    pass


def run_example(example: Example, amqp_url: str | None) -> Run:
    """Start it twice in one empty folder, with some of the script each time."""
    runner = ["node"] if example.is_node else [sys.executable, "-P", warnings_as_errors.__file__]
    command = [*runner, str(example.path), *example.arguments]
    printed = ""
    with (
        running_provider(steps(example.delegation)) as provider,
        tempfile.TemporaryDirectory() as folder,
    ):
        # An example that should need no broker fails if it connects, since the provider is none.
        amqp_url = amqp_url or provider.url.replace("http", "amqp")
        variables = _provider_variables(provider.url, example.is_node)
        for lines in BEFORE_THE_RESTART, AFTER_THE_RESTART:
            typed = "".join(f"{line.user}: {line.typed}\n" for line in lines)
            printed += _run(command, amqp_url, variables, typed, folder)
        if provider.steps_left:
            raise ProgramError(f"it made {len(provider.steps_left)} calls too few to the model")
        stored = b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
    return Run(provider.exchanges, printed, stored, example.marks_its_directive)


def run_caller_tests(amqp_url: str) -> None:
    _run(["node", str(Path(__file__).with_name("caller.test.mjs"))], amqp_url, {})


def _run(
    command: list[str], amqp_url: str, variables: dict[str, str], typed: str = "", folder: str = "."
) -> str:
    # Only PATH is inherited, so no real key, proxy or tracing endpoint can be picked up.
    env = variables | {"PATH": os.environ["PATH"], f"{PREFIX}AMQP_URL": amqp_url}
    try:
        ran = subprocess.run(
            command, input=typed, cwd=folder, env=env, capture_output=True, text=True, timeout=180
        )
    except (FileNotFoundError, subprocess.TimeoutExpired) as error:
        raise ProgramError(error) from None
    if ran.returncode:
        raise ProgramError(f"exit code {ran.returncode}\n{ran.stdout}{ran.stderr}")
    return ran.stdout


def _provider_variables(url: str, for_node: bool) -> dict[str, str]:
    return {
        # Vercel's provider wants the version in the URL, and Anthropic's own SDK adds it.
        "ANTHROPIC_BASE_URL": f"{url}/v1" if for_node else url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
        "ANTHROPIC_API_KEY": "unused",
        "OPENAI_API_KEY": "unused",
        "GEMINI_API_KEY": "unused",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "OTEL_SDK_DISABLED": "true",
    }
