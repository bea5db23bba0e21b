"""A LangChain agent. What `before_model` returns is stored, replacing messages by their ids.

With a worker running and ANTHROPIC_API_KEY set: python examples/chat/langchain_agent.py
"""

from secrets import token_urlsafe

from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langgraph.checkpoint.memory import InMemorySaver
from travel import DIRECTIVE, QUESTIONS, read_guide, recall

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()
# Each conversation needs a nonce of its own. Store it with the history.
conversation = {"directive": DIRECTIVE, "nonce": token_urlsafe(16), "options": {"chat": True}}


@before_model
def contain(state, runtime):
    turn = {"messages": state["messages"], "memories": runtime.context["memories"]}
    return {"messages": formatter.format(conversation | turn).chat.messages}


agent = create_agent(
    "anthropic:claude-sonnet-5-6",
    tools=[read_guide],
    system_prompt=formatter.format(conversation).chat.system,
    middleware=[contain],
    checkpointer=InMemorySaver(),
)
for question in QUESTIONS:
    state = agent.invoke(
        {"messages": [{"role": "user", "content": question}]},
        {"configurable": {"thread_id": "trip"}},
        context={"memories": recall(question)},
    )
    print(state["messages"][-1].text)
