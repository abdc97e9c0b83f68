"""A loopback port that lets in one client: the first that has the token."""

import hmac
import secrets
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from py4j import protocol

from bridge.jvm.link import Link

_POLL_SECONDS = 0.1
_MOST_STRANGERS = 64


class Listener:
    def __init__(self) -> None:
        self.token = secrets.token_hex(32)
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.setblocking(False)
        self.port: int = self._server.getsockname()[1]
        self._greeting = f"{protocol.AUTH_COMMAND_NAME}\n{self.token}\n{protocol.END_COMMAND_PART}".encode()
        self._heard: dict[socket.socket, bytes] = {}  # from the clients that have yet to prove themselves
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._server, selectors.EVENT_READ)

    def accept(self, check: Callable[[float], None] = lambda waited: None) -> Link:
        """Wait for the client, and then close the port. `check` is called often, and may raise to give up.

        No other client can hold it up, since each is read only when it has sent something.
        """
        start = time.monotonic()
        try:
            while True:
                ready = {key.fileobj for key, _ in self._selector.select(_POLL_SECONDS)}
                for client in [client for client in self._heard if client in ready]:
                    if self._has_token(client):
                        return Link(self._release(client))
                if self._server in ready:
                    self._admit()
                check(time.monotonic() - start)
        finally:
            self.close()

    def close(self) -> None:
        for client in list(self._heard):
            self._release(client).close()
        self._selector.close()
        self._server.close()

    def _admit(self) -> None:
        with suppress(BlockingIOError, ConnectionError):  # it has already gone
            client, _ = self._server.accept()
            client.setblocking(True)
            self._heard[client] = b""
            self._selector.register(client, selectors.EVENT_READ)
        if len(self._heard) > _MOST_STRANGERS:
            self._release(next(iter(self._heard))).close()

    def _has_token(self, client: socket.socket) -> bool:
        """Read what the client has sent. Once that cannot become the greeting, it is turned away."""
        with suppress(OSError):
            more = client.recv(len(self._greeting))
            self._heard[client] = heard = self._heard[client] + more
            if hmac.compare_digest(heard, self._greeting):
                client.sendall(protocol.OUTPUT_VOID_COMMAND.encode())
                return True
            if more and len(heard) < len(self._greeting) and heard.count(b"\n") < self._greeting.count(b"\n"):
                return False
            client.sendall(protocol.ERROR_RETURN_MESSAGE.encode())
        self._release(client).close()
        return False

    def _release(self, client: socket.socket) -> socket.socket:
        self._selector.unregister(client)
        del self._heard[client]
        return client
