"""A Pydantic AI agent. What `ProcessHistory` returns replaces the run's history.

With a worker running and ANTHROPIC_API_KEY set: python examples/chat/pydantic_ai_agent.py
"""

from secrets import token_urlsafe

from pydantic_ai import Agent, ModelMessage, RunContext
from pydantic_ai.capabilities import ProcessHistory
from travel import DIRECTIVE, QUESTIONS, read_guide, recall

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()
# Each conversation needs a nonce of its own. Store it with the history.
conversation = {"directive": DIRECTIVE, "nonce": token_urlsafe(16), "options": {"chat": True}}


def contain(run: RunContext[list[str]], messages: list[ModelMessage]) -> list[ModelMessage]:
    turn = {"messages": messages, "memories": run.deps}
    return formatter.format(conversation | turn).chat.messages


agent = Agent(
    "anthropic:claude-sonnet-5-6",
    model_settings={"max_tokens": 4096},
    deps_type=list[str],
    tools=[read_guide],
    instructions=formatter.format(conversation).chat.system,
    capabilities=[ProcessHistory(contain)],
)
history = []
for question in QUESTIONS:
    result = agent.run_sync(question, message_history=history, deps=recall(question))
    history = result.all_messages()
    print(result.output)
