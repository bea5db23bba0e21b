"""OpenAI Chat Completions: format before each call, and keep what comes back as the history.

With a worker running and OPENAI_API_KEY set: python examples/chat/openai_chat.py
"""

import json
from secrets import token_urlsafe

from openai import OpenAI
from travel import DIRECTIVE, GUIDE_SCHEMA, GUIDE_TOOL, QUESTIONS, read_guide, recall

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()
# Each conversation needs a nonce of its own. Store it with the history.
conversation = {"directive": DIRECTIVE, "nonce": token_urlsafe(16), "options": {"chat": True}}

client = OpenAI()
history = []
for question in QUESTIONS:
    history.append({"role": "user", "content": question})
    found = recall(question)
    while True:
        chat = formatter.format(conversation | {"messages": history, "memories": found}).chat
        history = chat.messages
        completion = client.chat.completions.create(
            model="gpt-5.4",
            messages=[{"role": "system", "content": chat.system}, *history],
            tools=[{"type": "function", "function": GUIDE_TOOL | {"parameters": GUIDE_SCHEMA}}],
        )
        answer = completion.choices[0].message
        history.append(answer)
        if not answer.tool_calls:
            break
        for call in answer.tool_calls:
            page = read_guide(**json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": page})
    print(answer.content)
