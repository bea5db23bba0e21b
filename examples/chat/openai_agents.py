"""The OpenAI Agents SDK.

What `call_model_input_filter` returns is sent but not kept in the run's history. So memories join
the turn before the run, and the filter contains tool results, which come out the same every time.

With a worker running and OPENAI_API_KEY set: python examples/chat/openai_agents.py
"""

import asyncio
from secrets import token_urlsafe

from agents import Agent, RunConfig, Runner, function_tool
from agents.run import CallModelData, ModelInputData
from travel import DIRECTIVE, QUESTIONS, read_guide, recall

from ibex_formatter.client import FormatterClient

agent = Agent(name="Planner", model="gpt-5.5", tools=[function_tool(read_guide)])
# Each conversation needs a nonce of its own. Store it with the history.
conversation = {"directive": DIRECTIVE, "nonce": token_urlsafe(16), "options": {"chat": True}}


async def main() -> None:
    async with FormatterClient() as formatter:

        async def contain(call: CallModelData) -> ModelInputData:
            reply = await formatter.format(conversation | {"messages": call.model_data.input})
            return ModelInputData(input=reply.chat.messages, instructions=reply.chat.system)

        config = RunConfig(call_model_input_filter=contain)
        history = []
        for question in QUESTIONS:
            history.append({"role": "user", "content": question})
            found = recall(question)
            reply = await formatter.format(conversation | {"messages": history, "memories": found})
            result = await Runner.run(agent, reply.chat.messages, run_config=config)
            history = result.to_input_list()
            print(result.final_output)


asyncio.run(main())
