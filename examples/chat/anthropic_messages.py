"""The Anthropic SDK: take a view before each call, and store the history as it was typed.

With a worker running and ANTHROPIC_API_KEY set: python examples/chat/anthropic_messages.py
"""

import json

from anthropic import Anthropic
from travel import DIRECTIVE, PARAMETERS, TOOLS, load, questions, recall, save, show

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()
client = Anthropic()
tools = [
    {"name": name, "description": tool.__doc__, "input_schema": PARAMETERS}
    for name, tool in TOOLS.items()
]


def run_tool(call):
    output = TOOLS[call.name](**call.input)
    text = output if isinstance(output, str) else json.dumps(output)
    return {"type": "tool_result", "tool_use_id": call.id, "content": text}


def answer(user: str, question: str) -> None:
    history = load(user, "history") or []
    history.append({"role": "user", "content": question})
    memories = recall(user, question)
    while True:
        state = load(user, "view_state")
        view = formatter.view(history, memories=memories, state=state, directive=DIRECTIVE)
        save(user, "view_state", view.state)

        with client.messages.stream(
            model="claude-sonnet-5-6",
            max_tokens=4096,
            thinking={"type": "adaptive"},
            cache_control={"type": "ephemeral"},  # without it, Anthropic caches nothing
            system=view.system,
            messages=view.messages,
            tools=tools,
        ) as stream:
            for text in stream.text_stream:
                show(text)
            blocks = stream.get_final_message().content

        history.append({"role": "assistant", "content": [block.to_dict() for block in blocks]})
        results = [run_tool(block) for block in blocks if block.type == "tool_use"]
        if not results:
            break
        history.append({"role": "user", "content": results})
    save(user, "history", history)


if __name__ == "__main__":
    for user, question in questions():
        answer(user, question)
