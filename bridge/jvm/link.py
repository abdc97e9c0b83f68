"""Python's end of the Py4J connection: Java calls, and the thread that is running the policy answers.

Py4J's own server would run the policy on a thread that Ctrl-C cannot reach, flatten its exceptions into text,
and let Java call any attribute by name. So Py4J encodes the values here, and the caller takes the calls.
"""

import socket
from contextlib import suppress
from typing import Any

from py4j import protocol

from scenarios.errors import RunError

PROTOCOL = 1
"""Changes whenever the greeting or an application's calls do. Its twin is in `fogbridge.client.Python`."""

_CALL = f"{protocol.CALL_PROXY_COMMAND_NAME}\n{protocol.ENTRY_POINT_OBJECT_ID}\n".encode()
_DECIDE = _CALL + b"decide\n"
_END = protocol.END_COMMAND_PART.encode()
_SUCCESS = protocol.RETURN_MESSAGE + protocol.SUCCESS
_TEXT = f"{_SUCCESS}{protocol.STRING_TYPE}%b\n".encode()
_ERROR = protocol.RETURN_MESSAGE + protocol.ERROR


class LinkLost(RunError):
    """The Java side went away."""

    def __str__(self) -> str:
        return "the Java side went away before the run ended; its own output says why"


class Link:
    """An authenticated connection. Each call that is received must get one `answer` or one `refuse`."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection, self._stream = connection, connection.makefile("rb")

    def greet(self) -> str:
        """Take Java's first call. Returns its version of iFogSim, which is empty in a dry run."""
        version, *rest = self.expect("hello")
        if version != PROTOCOL:
            raise self.refuse_version(f"protocol {version}, not {PROTOCOL}")
        self.answer(True)
        return rest[0]

    def receive(self) -> tuple[str, list[Any]]:
        """Wait for Java's next call: the method and its arguments."""
        read, arguments = self._stream.readline, []
        try:
            if read() + read() != _CALL:
                raise LinkLost
            method = read()[:-1].decode()
            while (line := read()) != _END:
                if not line.endswith(b"\n"):
                    raise LinkLost
                arguments.append(protocol.get_return_value(protocol.SUCCESS + line[:-1].decode(), None))
        except OSError:
            raise LinkLost from None
        return method, arguments

    def expect(self, method: str) -> list[Any]:
        """The arguments of Java's next call, which must be to `method`."""
        called, arguments = self.receive()
        if called != method:
            raise RunError(f"the Java side called {called} where {method} was due")
        return arguments

    def expect_decide(self) -> tuple[bytes, bytes, bytes]:
        """`expect("decide")` for the inner loop. Its arguments are base64, with no escapes to undo."""
        read = self._stream.readline
        try:
            if read() + read() + read() != _DECIDE:
                raise LinkLost
            changes, own, endings, end = read(), read(), read(), read()
        except OSError:
            raise LinkLost from None
        if end != _END:
            raise LinkLost
        return changes[1:-1], own[1:-1], endings[1:-1]

    def answer(self, value: bool | str | bytes) -> None:
        self._send((_SUCCESS + protocol.get_command_part(value)).encode())

    def answer_decide(self, placement: bytes) -> None:
        self._send(_TEXT % placement)

    def refuse(self, reason: str) -> None:
        """Make the call fail in Java. Never raises, since it is used while another error is on its way."""
        with suppress(LinkLost):
            self._send((_ERROR + protocol.get_command_part(reason)).encode(errors="replace"))

    def refuse_version(self, difference: str) -> RunError:
        """Tell Java that it is of another version, and return the same as the error to raise here."""
        message = (
            f"the Java half is of another version of fogbridge ({difference}). "
            "Use java/ from the version that is installed, or the jar from `fogbridge application --jar`"
        )
        self.refuse(message)
        return RunError(message)

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)  # wakes a thread that is waiting in `receive`
        self._stream.close()
        self._connection.close()

    def _send(self, message: bytes) -> None:
        try:
            self._connection.sendall(message)
        except OSError:
            raise LinkLost from None
