"""The Anthropic SDK: format before each call, and keep what comes back as the history.

With a worker running and ANTHROPIC_API_KEY set: python examples/chat/anthropic_messages.py
"""

from secrets import token_urlsafe

from anthropic import Anthropic
from travel import DIRECTIVE, GUIDE_SCHEMA, GUIDE_TOOL, QUESTIONS, read_guide, recall

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()
# Each conversation needs a nonce of its own. Store it with the history.
conversation = {"directive": DIRECTIVE, "nonce": token_urlsafe(16), "options": {"chat": True}}

client = Anthropic()
history = []
for question in QUESTIONS:
    history.append({"role": "user", "content": question})
    found = recall(question)
    while True:
        chat = formatter.format(conversation | {"messages": history, "memories": found}).chat
        history = chat.messages
        answer = client.messages.create(
            model="claude-sonnet-5-6",
            max_tokens=4096,
            thinking={"type": "adaptive"},
            system=chat.system,
            messages=history,
            tools=[GUIDE_TOOL | {"input_schema": GUIDE_SCHEMA}],
        )
        history.append({"role": "assistant", "content": answer.content})
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": read_guide(**block.input)}
            for block in answer.content
            if block.type == "tool_use"
        ]
        if not results:
            break
        history.append({"role": "user", "content": results})
    print("".join(block.text for block in answer.content if block.type == "text"))
