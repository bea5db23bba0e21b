"""A TCP proxy on loopback that can go silent, as a network does."""

import selectors
import socket
import threading
from contextlib import suppress

from harness.host import free_port


class Proxy:
    def __init__(self, target_port):
        self.port = free_port()
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}/"
        self._target = ("127.0.0.1", target_port)
        self._sockets = []
        self._silenced = set()
        self._answering = True
        self.connections = 0

    def listen(self):
        server = socket.create_server(("127.0.0.1", self.port))
        self._sockets.append(server)
        threading.Thread(target=self._accept, args=[server], daemon=True).start()

    def silence(self):
        """Open connections drop every byte from now on, and stay open."""
        self._silenced.update(self._sockets)

    def answer_new_connections(self, answering):
        self._answering = answering

    def _accept(self, server):
        with suppress(OSError):
            while True:
                client, _ = server.accept()
                self.connections += 1
                self._sockets.append(client)
                if self._answering:
                    upstream = socket.create_connection(self._target)
                    self._sockets.append(upstream)
                    threading.Thread(
                        target=self._pump, args=[client, upstream], daemon=True
                    ).start()

    def _pump(self, client, upstream):
        with suppress(OSError, ValueError), selectors.DefaultSelector() as selector:
            selector.register(client, selectors.EVENT_READ, upstream)
            selector.register(upstream, selectors.EVENT_READ, client)
            while True:
                for key, _ in selector.select():
                    data = key.fileobj.recv(65536)
                    if not data:
                        if client not in self._silenced:
                            key.data.shutdown(socket.SHUT_RDWR)
                        return
                    if client not in self._silenced:
                        key.data.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for own in self._sockets:
            with suppress(OSError):
                own.shutdown(socket.SHUT_RDWR)
            own.close()
