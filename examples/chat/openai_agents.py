"""The OpenAI Agents SDK, with a handoff. What `call_model_input_filter` returns is not stored.

With OPENAI_API_KEY set: python examples/chat/openai_agents.py
"""

import asyncio
from contextlib import closing
from dataclasses import dataclass

from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.run import CallModelData, ModelInputData
from travel import (
    DATABASE,
    DIRECTIVE,
    REFUNDS_DIRECTIVE,
    TOOLS,
    deleted,
    load,
    questions,
    recall,
    save,
    show,
)

from ibex_formatter.client import FormatterClient

formatter = FormatterClient.local()


@dataclass
class Turn:
    user: str
    memories: list[dict[str, str]]


async def send_view(call: CallModelData[Turn]) -> ModelInputData:
    user = call.context.user
    view = await formatter.view(
        call.model_data.input,
        memories=call.context.memories,
        forget=deleted(user),
        state=load(user, "view_state"),
        directive=call.model_data.instructions,  # the speaking agent's, so a handoff keeps its own
    )
    save(user, "view_state", view.state)
    return ModelInputData(input=view.messages, instructions=view.system)


tools = [function_tool(tool) for tool in TOOLS.values()]
refunds = Agent("Refunds", instructions=REFUNDS_DIRECTIVE, tools=tools)
planner = Agent("Planner", instructions=DIRECTIVE, tools=tools, handoffs=[refunds])
config = RunConfig(model="gpt-5.5", call_model_input_filter=send_view)


async def answer(user: str, question: str) -> None:
    turn = Turn(user, memories=recall(user, question))
    with closing(SQLiteSession(user, DATABASE)) as session:
        run = Runner.run_streamed(
            planner, question, context=turn, session=session, run_config=config
        )
        async for event in run.stream_events():
            if event.type != "raw_response_event":
                continue
            if event.data.type == "response.output_text.delta":
                show(event.data.delta)


async def main() -> None:
    for user, question in questions():
        await answer(user, question)


if __name__ == "__main__":
    asyncio.run(main())
