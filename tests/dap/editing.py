"""A client of the Debug Adapter Protocol.

If DAP_MESSAGES names a file, every message from the adapter is added to it, for `make test-editors` to check
against the protocol's schema.
"""

import json
import os
import subprocess
import threading
from pathlib import Path
from typing import Any, Optional

from asking import PATIENCE, REPRISE, AskingTest, Word

PROGRAMS = Path(__file__).resolve().parent / "programs"

Message = dict[str, Any]


class EditingTest(AskingTest):
    def connect(self, *words: Word) -> None:
        self.adapter = subprocess.Popen([REPRISE, "replay", "--dap", *words], cwd=self.work,
                                        env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        watchdog = threading.Timer(PATIENCE, self.adapter.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        self.addCleanup(self.leave)
        self.sent = 0
        self.events: list[Message] = []
        self.request("initialize", adapterID="reprise")
        self.event("initialized")

    def leave(self) -> None:
        with self.adapter:
            self.request("disconnect")
        self.assertEqual(self.adapter.returncode, 0)

    def launch(self, **settings: Any) -> Message:
        self.connect()
        self.request("launch", **({"trace": str(self.trace)} | settings))
        return self.move("configurationDone")

    def open_program(self, source: str, *flags: str, **settings: Any) -> Message:
        """Compiles one of programs/, and has the adapter record it."""
        self.source = PROGRAMS / source
        return self.launch(program=str(self.compile(self.source, *flags)), **settings)

    def write(self, data: bytes) -> None:
        assert self.adapter.stdin is not None
        self.adapter.stdin.write(data)
        self.adapter.stdin.flush()

    def send(self, command: str, **arguments: Any) -> None:
        self.sent += 1
        text = json.dumps({"seq": self.sent, "type": "request", "command": command, "arguments": arguments})
        self.write(f"Content-Length: {len(text)}\r\n\r\n{text}".encode())

    def receive(self) -> Message:
        assert self.adapter.stdout is not None
        header = self.adapter.stdout.readline() + self.adapter.stdout.readline()
        self.assertRegex(header, rb"\AContent-Length: \d+\r\n\r\n\Z")
        text = self.adapter.stdout.read(int(header.split()[1]))
        if "DAP_MESSAGES" in os.environ:
            with open(os.environ["DAP_MESSAGES"], "ab") as messages:
                messages.write(text + b"\n")
        message: Message = json.loads(text)
        return message

    def response(self) -> Message:
        while (message := self.receive())["type"] == "event":
            self.events.append(message)
        return message

    def request(self, command: str, **arguments: Any) -> Message:
        self.send(command, **arguments)
        response = self.response()
        self.assertEqual((response["request_seq"], response["success"]), (self.sent, True), response)
        return dict(response["body"])

    def refusal(self, command: str, **arguments: Any) -> str:
        self.send(command, **arguments)
        response = self.response()
        self.assertFalse(response["success"], response)
        return str(response["message"])

    def event(self, name: str) -> Message:
        while not (found := [event for event in self.events if event["event"] == name]):
            self.events.append(self.receive())
        self.events.remove(found[0])
        return dict(found[0]["body"])

    def output(self, category: str) -> str:
        """What has come since it was last asked for."""
        found = [event for event in self.events if event["body"].get("category") == category]
        self.events = [event for event in self.events if event not in found]
        return "".join(event["body"]["output"] for event in found)

    def stopped(self) -> Message:
        stop = self.event("stopped")
        self.thread: int = stop["threadId"]
        return stop

    def move(self, command: str, **arguments: Any) -> Message:
        self.request(command, threadId=getattr(self, "thread", 0), **arguments)
        return self.stopped()

    def frames(self) -> list[Message]:
        return list(self.request("stackTrace", threadId=self.thread)["stackFrames"])

    def line(self, mark: str) -> int:
        lines = self.source.read_text().splitlines()
        [number] = [number for number, line in enumerate(lines, 1)
                    if line.endswith((f"/* {mark} */", f" # {mark}"))]
        return number

    def where(self) -> str:
        """The comment that ends the present line, or else all of that line."""
        frame = self.frames()[0]
        if "source" not in frame:
            return str(frame["name"])
        text = Path(frame["source"]["path"]).read_text().splitlines()[frame["line"] - 1]
        return str(text.rpartition("/* ")[2].rpartition(" # ")[2].removesuffix(" */").strip())

    def walk(self, command: str, count: int) -> list[str]:
        return [self.where() for _ in range(count) if self.move(command)]

    def break_at(self, *marks: str, **options: Any) -> list[Message]:
        wanted = [{"line": self.line(mark)} | options for mark in marks]
        body = self.request("setBreakpoints", source={"path": str(self.source)}, breakpoints=wanted)
        return list(body["breakpoints"])

    def go_to(self, mark: str, command: str = "continue") -> None:
        self.break_at(mark)
        self.move(command)
        self.assertEqual(self.where(), mark)
        self.break_at()

    def value(self, expression: str, context: str = "watch") -> str:
        return str(self.request("evaluate", expression=expression, context=context)["result"])

    def children(self, parent: Optional[Message] = None, **paging: int) -> dict[str, Message]:
        """Without a parent, the locals."""
        parent = parent or self.request("scopes", frameId=self.frames()[0]["id"])["scopes"][0]
        body = self.request("variables", variablesReference=parent["variablesReference"], **paging)
        return {variable["name"]: variable for variable in body["variables"]}

    def values(self, parent: Optional[Message] = None, **paging: int) -> dict[str, str]:
        return {name: child["value"] for name, child in self.children(parent, **paging).items()}
