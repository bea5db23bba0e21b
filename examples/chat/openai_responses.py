"""OpenAI Responses: format before each call, and keep what comes back as the history.

With a worker running and OPENAI_API_KEY set: python examples/chat/openai_responses.py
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
        answer = client.responses.create(
            model="gpt-5.5",
            store=False,
            include=["reasoning.encrypted_content"],
            instructions=chat.system,
            input=history,
            tools=[GUIDE_TOOL | {"type": "function", "parameters": GUIDE_SCHEMA, "strict": False}],
        )
        history += answer.output
        calls = [item for item in answer.output if item.type == "function_call"]
        if not calls:
            break
        for call in calls:
            page = read_guide(**json.loads(call.arguments))
            result = {"type": "function_call_output", "call_id": call.call_id, "output": page}
            history.append(result)
    print(answer.output_text)
