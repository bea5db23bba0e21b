"""A Pydantic AI agent with a subagent. What `prepare_model_request` returns is not stored.

From `before_model_request` or `wrap_model_request`, the notice would end up in the history.

With ANTHROPIC_API_KEY set: python examples/chat/pydantic_ai_agent.py
"""

import asyncio
from collections.abc import AsyncIterable
from dataclasses import dataclass, replace

from pydantic_ai import Agent, InstructionPart, ModelMessagesTypeAdapter, RunContext
from pydantic_ai.capabilities import Hooks
from pydantic_ai.messages import (
    AgentStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import ModelRequestContext
from travel import DIRECTIVE, REFUNDS_DIRECTIVE, TOOLS, deleted, load, questions, recall, save, show

from ibex_formatter.client import FormatterClient

formatter = FormatterClient.local()
# Without drop_block, Claude refuses a history whose earlier turns have changed, as by `forget`.
THINKING = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


@dataclass
class Turn:
    user: str
    memories: list[dict[str, str]]


async def send_view(run: RunContext[Turn], request: ModelRequestContext) -> ModelRequestContext:
    user = run.deps.user
    state = load(user, "view_state")
    view = await formatter.view(
        request.messages, memories=run.deps.memories, forget=deleted(user), state=state
    )
    save(user, "view_state", view.state)
    parameters = request.model_request_parameters
    instructions = [*(parameters.instruction_parts or []), InstructionPart(view.notice)]
    parameters = replace(parameters, instruction_parts=instructions)
    return replace(request, messages=view.messages, model_request_parameters=parameters)


def new_agent(instructions: str) -> Agent[Turn]:
    return Agent(
        "anthropic:claude-sonnet-5-6",
        # Without anthropic_cache, Anthropic caches nothing.
        model_settings={"anthropic_cache": True, "anthropic_thinking": THINKING},
        instructions=instructions,
        deps_type=Turn,
        tools=list(TOOLS.values()),
        capabilities=[Hooks(prepare_model_request=send_view)],
    )


planner = new_agent(DIRECTIVE)
refunds = new_agent(REFUNDS_DIRECTIVE)


@planner.tool
async def ask_refunds(run: RunContext[Turn], request: str) -> str:
    """Ask the agent that handles refunds."""
    return (await refunds.run(request, deps=run.deps)).output


async def show_text(_: RunContext[Turn], events: AsyncIterable[AgentStreamEvent]) -> None:
    async for event in events:
        match event:
            case PartStartEvent(part=TextPart(content=text)):
                show(text)
            case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                show(text)


async def answer(user: str, question: str) -> None:
    history = ModelMessagesTypeAdapter.validate_python(load(user, "history") or [])
    turn = Turn(user, memories=recall(user, question))
    result = await planner.run(
        question, message_history=history, deps=turn, event_stream_handler=show_text
    )
    save(user, "history", ModelMessagesTypeAdapter.dump_python(result.all_messages(), mode="json"))


async def main() -> None:
    for user, question in questions():
        await answer(user, question)


if __name__ == "__main__":
    asyncio.run(main())
