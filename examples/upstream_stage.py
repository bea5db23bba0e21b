"""A pipeline stage that formats each turn before it calls the model.

With a worker running: python examples/upstream_stage.py
"""

import asyncio

from ibex_formatter.client import FormatterClient, FormatterError, RequestRefusedError

MEMORIES = [{"memory_id": "m-1", "category": "preference", "content": "Likes aisle seats."}]


async def prompt_for(client: FormatterClient, question: str) -> str:
    request = {
        "directive": "You are a travel agent.",
        "recent_messages": [{"role": "user", "content": question}],
        "memories": MEMORIES,
        "options": {"compact": True},
    }
    try:
        reply = await client.format(request, timeout=5)
    except RequestRefusedError:
        raise  # the same request would be refused again
    except FormatterError:
        reply = await client.format(request, timeout=5)  # formatting twice does no harm
    # The context ends with memories, and models answer better when the question comes last.
    return f"{reply.assembled_context}\n\n{question}"


async def main() -> None:
    async with FormatterClient() as client:
        questions = ["Book me a flight to Lisbon.", "And a train to Porto?"]
        prompts = await asyncio.gather(*(prompt_for(client, question) for question in questions))
    print(*prompts, sep="\n---\n")


asyncio.run(main())
