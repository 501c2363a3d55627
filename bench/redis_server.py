"""redis-server on loopback, and its clients, which are never recorded."""

import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Iterator

from runner import Command, Run, RunFailed, Runner

START_LIMIT = 60


@dataclass(frozen=True)
class Server:
    port: int
    run: Run

    def ask(self, *words: str) -> str:
        """Returns nothing if the server does not answer."""
        return subprocess.run(["redis-cli", "-p", str(self.port), *words],
                              capture_output=True, text=True).stdout

    def load(self, requests: int) -> float:
        """Makes that many SETs and as many GETs over 50 connections, and returns the time taken."""
        started = time.perf_counter()
        client = subprocess.run(["redis-benchmark", "-p", str(self.port), "-n", str(requests),
                                 "-t", "set,get", "-r", "100000", "-q"], capture_output=True, text=True)
        if client.returncode != 0 or client.stderr:
            raise RunFailed(f"a request to redis failed: {client.stderr}")
        return time.perf_counter() - started


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serve(runner: Runner, tool: Command) -> Iterator[Server]:
    port = free_port()
    with runner.start([*tool, "redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "",
                       "--enable-debug-command", "local"]) as run:
        server = Server(port, run)
        deadline = time.monotonic() + START_LIMIT
        while not server.ask("ping"):
            if time.monotonic() > deadline:
                raise RunFailed("redis-server did not start")
            time.sleep(0.01)
        yield server
        server.ask("shutdown", "nosave")


@dataclass(frozen=True)
class RedisJob:
    """Its time is the client's."""

    requests: int

    def run(self, runner: Runner, tool: Command) -> Run:
        with serve(runner, tool) as server:
            seconds = server.load(self.requests)
        server.run.seconds = seconds
        return server.run
