"""The Anthropic SDK: take a view before each call, and store the history as it was typed.

With ANTHROPIC_API_KEY set: python examples/chat/anthropic_messages.py
"""

import json

from anthropic import Anthropic
from travel import DIRECTIVE, PARAMETERS, TOOLS, deleted, load, questions, recall, save, show

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient.local()
client = Anthropic()
tools = [
    {"name": name, "description": tool.__doc__, "input_schema": PARAMETERS}
    for name, tool in TOOLS.items()
]
# Without drop_block, Claude refuses a history whose earlier turns have changed, as by `forget`.
THINKING = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


def run_tool(call):
    output = TOOLS[call.name](**call.input)
    text = output if isinstance(output, str) else json.dumps(output)
    return {"type": "tool_result", "tool_use_id": call.id, "content": text}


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

        with client.beta.messages.stream(
            model="claude-sonnet-5-6",
            max_tokens=4096,
            thinking=THINKING,
            betas=["thinking-binding-controls-2026-08-01"],  # for block_binding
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
