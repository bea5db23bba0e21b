"""The socket under a connection. It reads and writes many frames at a time, which saves CPU."""

import asyncio
from typing import Any

from aiormq import TransportFactory
from yarl import URL

# asyncio stops reading at twice this. That fits a whole prefetch window of typical requests.
_READ_AHEAD_BYTES = 2**19


class BatchingTransport(TransportFactory):
    async def create(
        self, url: URL, **kwargs: Any
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        tls = kwargs.pop("ssl_context_provider")
        context = await tls.get_context() if url.scheme == "amqps" else None
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(_READ_AHEAD_BYTES)
        transport, protocol = await loop.create_connection(
            lambda: asyncio.StreamReaderProtocol(reader),
            url.host or "",
            url.port or 0,
            ssl=context,
            **kwargs,
        )
        return reader, _BatchingWriter(transport, protocol, reader, loop)


class _BatchingWriter(asyncio.StreamWriter):
    """One system call for all that a turn of the loop writes."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._batch: list[bytes | bytearray | memoryview] = []
        self._call_soon = asyncio.get_running_loop().call_soon

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if not self._batch:
            self._call_soon(self._flush)
        self._batch.append(data)

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        if batch and not self.is_closing():
            self.writelines(batch)

    async def drain(self) -> None:
        self._flush()
        await super().drain()

    def write_eof(self) -> None:
        self._flush()
        super().write_eof()

    def close(self) -> None:
        self._flush()
        super().close()
