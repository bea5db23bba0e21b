"""OpenAI Chat Completions: take a view before each call, and store the history as it was typed.

With OPENAI_API_KEY set: python examples/chat/openai_chat.py
"""

import json

from openai import OpenAI
from travel import DIRECTIVE, PARAMETERS, TOOLS, deleted, load, questions, recall, save, show

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient.local()
client = OpenAI()
tools = [
    {
        "type": "function",
        "function": {"name": name, "description": tool.__doc__, "parameters": PARAMETERS},
    }
    for name, tool in TOOLS.items()
]


def run_tool(call):
    output = TOOLS[call.function.name](**json.loads(call.function.arguments))
    text = output if isinstance(output, str) else json.dumps(output)
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def answer(user: str, question: str) -> None:
    history = load(user, "history") or []
    history.append({"role": "user", "content": question})
    memories = recall(user, question)  # once a turn, so that the tool loop keeps its prefix
    while True:
        state = load(user, "view_state")
        view = formatter.view(
            history, memories=memories, forget=deleted(user), state=state, directive=DIRECTIVE
        )
        save(user, "view_state", view.state)

        with client.chat.completions.stream(
            model="gpt-5.4",
            messages=[{"role": "system", "content": view.system}, *view.messages],
            tools=tools,
        ) as stream:
            for event in stream:
                if event.type == "content.delta":
                    show(event.delta)
            message = stream.get_final_completion().choices[0].message

        history.append(message.to_dict(exclude_none=True))
        if not message.tool_calls:
            break
        history += [run_tool(call) for call in message.tool_calls]
    save(user, "history", history)


if __name__ == "__main__":
    for user, question in questions():
        answer(user, question)
