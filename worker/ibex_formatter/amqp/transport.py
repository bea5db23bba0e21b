"""The socket under a connection. It reads and writes many frames at a time, which saves CPU."""

import asyncio
import os
import socket
from contextlib import ExitStack, suppress
from typing import Any
from weakref import WeakSet

from aiormq import TransportFactory
from yarl import URL

from .tasks import on_own_thread

# asyncio stops reading at twice this. That fits a whole prefetch window of typical requests.
_READ_AHEAD_BYTES = 2**19
_KERNEL_BACKLOG_BYTES = 2**17

_open_sockets: "WeakSet[_BatchingWriter]" = WeakSet()


def _disown_sockets() -> None:
    """In a forked child, let go of the parent's connections without a word to the broker."""
    for writer in _open_sockets:
        if not writer.is_closing():
            with open(os.devnull, "rb") as nothing:  # noqa: PTH123
                os.dup2(nothing.fileno(), writer.descriptor, inheritable=False)
    _open_sockets.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_sockets)


class BatchingTransport(TransportFactory):
    """Makes the socket of one connection, and counts what crosses it."""

    async def create(
        self, url: URL, **kwargs: Any
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        tls = kwargs.pop("ssl_context_provider")
        # The public `get_context` needs asyncio's threads, which stop when the main thread ends.
        context = await on_own_thread(tls._create_context) if url.scheme == "amqps" else None
        loop = asyncio.get_running_loop()
        self._reader = _CountingReader(_READ_AHEAD_BYTES)
        protocol = asyncio.StreamReaderProtocol(self._reader)
        # TLS is started apart, since its transport would hide what waits in the one beneath it.
        self._tcp, _ = await loop.create_connection(
            asyncio.Protocol, sock=await _connect(url), **kwargs
        )
        transport: asyncio.Transport | None = self._tcp
        if context:
            transport = await loop.start_tls(self._tcp, protocol, context, server_hostname=url.host)
        else:
            self._tcp.set_protocol(protocol)
        if transport is None or transport.is_closing():
            await self._reader.read()  # which raises the cause, such as a refused certificate
            raise ConnectionResetError("the connection was closed")
        protocol.connection_made(transport)
        self._writer = _BatchingWriter(transport, protocol, self._reader, loop)
        return self._reader, self._writer

    @property
    def received_bytes(self) -> int:
        return self._reader.received_bytes

    @property
    def sent_bytes(self) -> int:
        return self._writer.written_bytes - self.unsent_bytes

    @property
    def unsent_bytes(self) -> int:
        if self._tcp.is_closing() or self._writer.is_closing():
            return 0
        return sum(layer.get_write_buffer_size() for layer in {self._tcp, self._writer.transport})

    def limit_kernel_backlog(self) -> None:
        """The kernel would take megabytes at once, and `sent_bytes` would count them as sent."""
        if option := getattr(socket, "TCP_NOTSENT_LOWAT", None):
            own = self._tcp.get_extra_info("socket")
            with suppress(OSError):
                own.setsockopt(socket.IPPROTO_TCP, option, _KERNEL_BACKLOG_BYTES)

    def abort(self) -> None:
        self._writer.transport.abort()


async def _connect(url: URL) -> socket.socket:
    """Try each of the host's addresses. asyncio's own lookup fails once the main thread ends."""
    found = await on_own_thread(
        lambda: socket.getaddrinfo(url.host, url.port, 0, socket.SOCK_STREAM)
    )
    failure = OSError("the host has no address")
    for family, kind, protocol, _, address in found:
        try:
            with ExitStack() as unless_connected:
                attempt = unless_connected.enter_context(socket.socket(family, kind, protocol))
                attempt.setblocking(False)
                await asyncio.get_running_loop().sock_connect(attempt, address)
                unless_connected.pop_all()
                return attempt
        except OSError as error:
            failure = error
    raise failure


class _CountingReader(asyncio.StreamReader):
    received_bytes = 0

    def feed_data(self, data: Any) -> None:
        self.received_bytes += len(data)
        super().feed_data(data)


class _BatchingWriter(asyncio.StreamWriter):
    """One system call for all that a turn of the loop writes."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.written_bytes = 0
        self._batch: list[bytes | bytearray | memoryview] = []
        self._call_soon = asyncio.get_running_loop().call_soon
        self.descriptor: int = self.get_extra_info("socket").fileno()
        _open_sockets.add(self)

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if not self._batch:
            self._call_soon(self._flush)
        self._batch.append(data)

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        if batch and not self.is_closing():
            self.written_bytes += sum(map(len, batch))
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
