"""A TCP proxy on loopback that can be slow or go silent, as a network does."""

import socket
import threading
import time
from contextlib import suppress

from harness.host import free_port


class Proxy:
    def __init__(self, target_port, bytes_per_second=None):
        self.port = free_port()
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}/"
        self._target = ("127.0.0.1", target_port)
        self._bytes_per_second = bytes_per_second  # in each direction of each connection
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
                    for ends in [(client, upstream), (upstream, client)]:
                        threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in self._silenced:
                    sink.sendall(data)
                if self._bytes_per_second:
                    time.sleep(len(data) / self._bytes_per_second)
            if source not in self._silenced:
                sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for own in self._sockets:
            with suppress(OSError):
                own.shutdown(socket.SHUT_RDWR)
            own.close()
