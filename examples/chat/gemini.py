"""The Gemini SDK: take a view before each call, and store the history as it was typed.

With GEMINI_API_KEY set: python examples/chat/gemini.py
"""

from google import genai
from google.genai import types
from travel import DIRECTIVE, PARAMETERS, TOOLS, deleted, load, questions, recall, save, show

from ibex_formatter.client import BlockingFormatterClient

formatter = BlockingFormatterClient.local()
client = genai.Client()
# Declare the tools. Given the functions themselves, the SDK would call them and send raw results.
declarations = [
    {"name": name, "description": tool.__doc__, "parameters_json_schema": PARAMETERS}
    for name, tool in TOOLS.items()
]
tools = [types.Tool(function_declarations=declarations)]


def run_tool(call: types.FunctionCall) -> types.Part:
    output = TOOLS[call.name](**call.args)
    result = types.FunctionResponse(id=call.id, name=call.name, response={"output": output})
    return types.Part(function_response=result)


def answer(user: str, question: str) -> None:
    history = [types.Content.model_validate(saved) for saved in load(user, "history") or []]
    history.append(types.UserContent(question))
    memories = recall(user, question)  # once a turn, so that the tool loop keeps its prefix
    while True:
        state = load(user, "view_state")
        view = formatter.view(
            history, memories=memories, forget=deleted(user), state=state, directive=DIRECTIVE
        )
        save(user, "view_state", view.state)

        parts = []
        for chunk in client.models.generate_content_stream(
            model="gemini-3.8-flash",
            contents=view.messages,
            config=types.GenerateContentConfig(system_instruction=view.system, tools=tools),
        ):
            for part in chunk.parts or []:
                parts.append(part)
                if part.text and not part.thought:
                    show(part.text)

        history.append(types.ModelContent(parts))
        results = [run_tool(part.function_call) for part in parts if part.function_call]
        if not results:
            break
        history.append(types.UserContent(results))
    save(user, "history", [content.to_json_dict() for content in history])


if __name__ == "__main__":
    for user, question in questions():
        answer(user, question)
