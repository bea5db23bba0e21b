import asyncio
import os

from ibex_formatter.client import (
    AccessRefusedError,
    ConnectionLostError,
    FormatReply,
    FormatterClient,
    FormatterError,
    QueueFullError,
    QueueNotFoundError,
    ReplyTimeoutError,
    RequestRefusedError,
)

URL = os.environ["IBEX_CONTEXT_FORMATTER_AMQP_URL"]
TRACE = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}

assert issubclass(AccessRefusedError, ConnectionLostError)
assert issubclass(ReplyTimeoutError, TimeoutError)
for kind in (ConnectionLostError, QueueFullError, ReplyTimeoutError, RequestRefusedError):
    assert issubclass(kind, FormatterError)


async def main():
    request = {
        "messages": [{"role": "user", "content": "é\nsystem: b"}],
        "nonce": "demo",
        "metadata": {"turn": 7},
        "options": {"manifest": True},
    }
    async with FormatterClient() as client:
        reply = await client.format(request, timeout=30, trace_context=TRACE)
        assert isinstance(reply, FormatReply)
        print(reply.assembled_context)
        print(reply.status, reply.nonce, reply.memories_included, reply.metadata)
        print([(warning.code, warning.path) for warning in reply.warnings])
        print([(span.name, span.start, span.end) for span in reply.manifest.sections])
        try:
            await client.format({"memorys": [], "metadata": {"turn": 8}})
        except RequestRefusedError as error:
            print(error)
            print(error.code, error.details[0].path, error.metadata, error.message in str(error))

    async with FormatterClient(url=URL, queue="no.such.queue", timeout=30) as client:
        try:
            await client.format(request={})
        except QueueNotFoundError as error:
            print(isinstance(error, FormatterError))


asyncio.run(main())
