"""The Gemini SDK: format before each call, and keep what comes back as the history.

With a worker running and GEMINI_API_KEY set: python examples/chat/gemini.py
"""

from secrets import token_urlsafe

from google import genai
from google.genai import types
from travel import DIRECTIVE, GUIDE_SCHEMA, GUIDE_TOOL, QUESTIONS, read_guide, recall

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient()
# Each conversation needs a nonce of its own. Store it with the history.
conversation = {"directive": DIRECTIVE, "nonce": token_urlsafe(16), "options": {"chat": True}}

client = genai.Client()
# Declare the tool. Given the function itself, the SDK would call it and send its result raw.
guide = types.FunctionDeclaration(**GUIDE_TOOL, parameters_json_schema=GUIDE_SCHEMA)
tools = [types.Tool(function_declarations=[guide])]
history = []
for question in QUESTIONS:
    history.append(types.UserContent(question))
    found = recall(question)
    while True:
        chat = formatter.format(conversation | {"messages": history, "memories": found}).chat
        history = chat.messages
        answer = client.models.generate_content(
            model="gemini-3.8-flash",
            contents=history,
            config=types.GenerateContentConfig(system_instruction=chat.system, tools=tools),
        )
        history.append(answer.candidates[0].content)
        if not answer.function_calls:
            break
        results = []
        for call in answer.function_calls:
            page = {"output": read_guide(**call.args)}
            result = types.FunctionResponse(id=call.id, name=call.name, response=page)
            results.append(types.Part(function_response=result))
        history.append(types.UserContent(results))
    print(answer.text)
