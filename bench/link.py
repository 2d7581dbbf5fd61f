"""A connection that stays open, for a benchmark that times single requests or polls a server."""

import socket
from contextlib import ExitStack


class Link:
    def __init__(self, port: str, stack: ExitStack) -> None:
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", int(port))))
        self.stream = stack.enter_context(connection.makefile("rwb"))

    def call(self, command: str) -> str:
        """Sends an inline command whose reply is no array, and returns the reply without its type."""
        self.stream.write(command.encode() + b"\r\n")
        self.stream.flush()
        line = self.stream.readline().decode().strip()
        return self.stream.read(int(line[1:]) + 2).decode() if line.startswith("$") else line[1:]
