"""How each example is run, so that it talks only to the broker and the stand-in provider."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.examples.checks import Run
from harness.examples.provider import running_provider
from harness.examples.script import AFTER_THE_RESTART, BEFORE_THE_RESTART, ROOT, Delegation, steps
from ibex_formatter.config import PREFIX

EXAMPLES: dict[str, tuple[str, Delegation]] = {
    "anthropic_messages": ("chat/anthropic_messages.py", None),
    "openai_chat": ("chat/openai_chat.py", None),
    "openai_responses": ("chat/openai_responses.py", None),
    "gemini": ("chat/gemini.py", None),
    "langchain_agent": ("chat/langchain_agent.py", "subagent"),
    "pydantic_ai_agent": ("chat/pydantic_ai_agent.py", "subagent"),
    "openai_agents": ("chat/openai_agents.py", "handoff"),
    "vercel_ai": ("node/vercel_ai.mjs", "subagent"),
}


class ProgramError(Exception):
    pass


def path_of(name: str) -> Path:
    return ROOT / "examples" / EXAMPLES[name][0]


def run_example(name: str, amqp_url: str) -> Run:
    """Start it twice in one empty folder, with half of the questions each time."""
    path, printed = path_of(name), ""
    command = [sys.executable if path.suffix == ".py" else "node", str(path)]
    with (
        running_provider(steps(EXAMPLES[name][1])) as provider,
        tempfile.TemporaryDirectory() as folder,
    ):
        variables = _provider_variables(provider.url, for_node=path.suffix == ".mjs")
        for turns in BEFORE_THE_RESTART, AFTER_THE_RESTART:
            typed = "".join(f"{user}: {question}\n" for user, question, _ in turns)
            printed += _run(command, amqp_url, variables, typed, folder)
        if provider.steps_left:
            raise ProgramError(f"it made {len(provider.steps_left)} calls too few to the model")
        stored = b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
    return Run(provider.exchanges, printed, stored)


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
