"""A LangChain agent with a subagent. What a middleware sends to the model is not stored.

The view's state is a private part of the agent's, so it follows checkpoints, forks and replays.

With ANTHROPIC_API_KEY set: python examples/chat/langchain_agent.py [--async]
"""

import asyncio
import sys
from typing import Annotated, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import AgentMiddleware, ExtendedModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain.messages import SystemMessage
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from travel import DATABASE, DIRECTIVE, REFUNDS_DIRECTIVE, TOOLS, deleted, questions, recall, show

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient.local()  # it does no I/O, so the async hook can use it too


class StateWithView(AgentState):
    view_state: NotRequired[Annotated[str, PrivateStateAttr]]


class SendView(AgentMiddleware):
    state_schema = StateWithView

    def wrap_model_call(self, request, handler):
        request, save_state = with_view(request)
        return ExtendedModelResponse(handler(request), save_state)

    async def awrap_model_call(self, request, handler):
        request, save_state = with_view(request)
        return ExtendedModelResponse(await handler(request), save_state)


def with_view(request):
    turn = request.runtime.context
    state = request.state.get("view_state")
    view = formatter.view(
        request.messages, memories=turn["memories"], forget=deleted(turn["user"]), state=state
    )
    # The notice is a block of its own, so the others keep their cache marks.
    blocks = request.system_message.content_blocks if request.system_message else []
    system = SystemMessage([*blocks, {"type": "text", "text": view.notice}])
    request = request.override(messages=view.messages, system_message=system)
    return request, Command(update={"view_state": view.state})


claude = ChatAnthropic(
    model="claude-sonnet-5-6",
    # Without drop_block, Claude refuses a history whose earlier turns have changed, as by `forget`.
    thinking={"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}},
    betas=["thinking-binding-controls-2026-08-01"],
)
# In this order the cache mark is on the directive, which all conversations share.
middleware = [AnthropicPromptCachingMiddleware(), SendView()]
refunds = create_agent(
    claude, list(TOOLS.values()), system_prompt=REFUNDS_DIRECTIVE, middleware=middleware
)


def ask_refunds(request: str) -> str:
    """Ask the agent that handles refunds."""
    return refunds.invoke({"messages": [request]})["messages"][-1].text


def new_planner(checkpointer):
    tools = [*TOOLS.values(), ask_refunds]
    return create_agent(
        claude, tools, system_prompt=DIRECTIVE, middleware=middleware, checkpointer=checkpointer
    )


def run_arguments(user: str, question: str):
    return {
        "input": {"messages": [question]},
        "config": {"configurable": {"thread_id": user}},
        "context": {"user": user, "memories": recall(user, question)},
        "stream_mode": "messages",
    }


def show_answer(chunk, source) -> None:
    if source["langgraph_node"] == "model":
        show(chunk.text)


def main() -> None:
    with SqliteSaver.from_conn_string(DATABASE) as checkpointer:
        planner = new_planner(checkpointer)
        for user, question in questions():
            for chunk, source in planner.stream(**run_arguments(user, question)):
                show_answer(chunk, source)


async def async_main() -> None:
    async with AsyncSqliteSaver.from_conn_string(DATABASE) as checkpointer:
        planner = new_planner(checkpointer)
        for user, question in questions():
            async for chunk, source in planner.astream(**run_arguments(user, question)):
                show_answer(chunk, source)


if __name__ == "__main__":
    if "--async" in sys.argv:
        asyncio.run(async_main())
    else:
        main()
