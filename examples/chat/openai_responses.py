"""OpenAI Responses: take a view before each call, and store the history as it was typed.

With OPENAI_API_KEY set: python examples/chat/openai_responses.py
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
        "name": name,
        "description": tool.__doc__,
        "parameters": PARAMETERS,
        "strict": False,
    }
    for name, tool in TOOLS.items()
]


def run_tool(call):
    output = TOOLS[call.name](**json.loads(call.arguments))
    text = output if isinstance(output, str) else json.dumps(output)
    return {"type": "function_call_output", "call_id": call.call_id, "output": text}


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

        # Send the whole history: a view cannot reach one that OpenAI keeps.
        with client.responses.stream(
            model="gpt-5.5",
            store=False,
            include=["reasoning.encrypted_content"],
            instructions=view.system,
            input=view.messages,
            tools=tools,
        ) as stream:
            for event in stream:
                if event.type == "response.output_text.delta":
                    show(event.delta)
            items = stream.get_final_response().output

        history += [item.to_dict(exclude_none=True) for item in items]
        results = [run_tool(item) for item in items if item.type == "function_call"]
        if not results:
            break
        history += results
    save(user, "history", history)


if __name__ == "__main__":
    for user, question in questions():
        answer(user, question)
