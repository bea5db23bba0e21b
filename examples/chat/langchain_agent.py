"""A LangChain agent with a subagent. What `wrap_model_call` sends is not stored.

The view's state is a private part of the agent's, so it follows checkpoints, forks and replays.

With a worker running and ANTHROPIC_API_KEY set: python examples/chat/langchain_agent.py
"""

import sqlite3
from typing import Annotated, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import ExtendedModelResponse, wrap_model_call
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from travel import DATABASE, DIRECTIVE, REFUNDS_DIRECTIVE, TOOLS, questions, recall, show

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()


class StateWithView(AgentState):
    view_state: NotRequired[Annotated[str, PrivateStateAttr]]


@wrap_model_call(state_schema=StateWithView)
def send_view(request, handler):
    view = formatter.view(
        request.messages,
        memories=request.runtime.context["memories"],
        state=request.state.get("view_state"),
        directive=request.system_prompt,
        tools=request.tools,  # so that a result with an output schema stays JSON
    )
    response = handler(request.override(messages=view.messages, system_prompt=view.system))
    return ExtendedModelResponse(response, Command(update={"view_state": view.state}))


MODEL = "anthropic:claude-sonnet-5-6"
# Without the second, Anthropic caches nothing.
middleware = [send_view, AnthropicPromptCachingMiddleware()]
refunds = create_agent(
    MODEL, list(TOOLS.values()), system_prompt=REFUNDS_DIRECTIVE, middleware=middleware
)


def ask_refunds(request: str) -> str:
    """Ask the agent that handles refunds."""
    return refunds.invoke({"messages": [request]})["messages"][-1].text


planner = create_agent(
    MODEL,
    [*TOOLS.values(), ask_refunds],
    system_prompt=DIRECTIVE,
    middleware=middleware,
    checkpointer=SqliteSaver(sqlite3.connect(DATABASE, check_same_thread=False)),
)


def answer(user: str, question: str) -> None:
    for chunk, source in planner.stream(
        {"messages": [question]},
        {"configurable": {"thread_id": user}},
        context={"memories": recall(user, question)},
        stream_mode="messages",
    ):
        if source["langgraph_node"] == "model":
            show(chunk.text)


if __name__ == "__main__":
    for user, question in questions():
        answer(user, question)
