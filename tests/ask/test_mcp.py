"""`ask --mcp`, spoken to directly. `make test-mcp-client` uses the protocol's own client."""

import json
import subprocess
from typing import Any

from asking import PATIENCE, REPRISE, AskingTest


class McpTest(AskingTest):
    def connect(self, *flags: str) -> None:
        self.server = subprocess.Popen([REPRISE, "ask", "--mcp", *flags], cwd=self.work, env=self.environment,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(self.disconnect, self.server)
        greeting = self.request("initialize", protocolVersion="2025-06-18", capabilities={})["result"]
        self.assertEqual(greeting["protocolVersion"], "2025-06-18")
        self.send(method="notifications/initialized")

    def disconnect(self, server: "subprocess.Popen[bytes]") -> None:
        self.assertEqual((server.communicate(timeout=PATIENCE)[0], server.returncode), (b"", 0))

    def write(self, line: bytes) -> None:
        assert self.server.stdin
        self.server.stdin.write(line + b"\n")
        self.server.stdin.flush()

    def send(self, **message: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def receive(self) -> Any:
        assert self.server.stdout
        return json.loads(self.server.stdout.readline())

    def request(self, method: str, **parameters: Any) -> Any:
        self.send(id=1, method=method, params=parameters)
        return self.receive()

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        self.assertLess(len(result["content"][0]["text"]), 50_000)
        if result["isError"]:
            return result["content"][0]["text"]
        self.assertEqual(json.loads(result["content"][0]["text"]), result["structuredContent"])
        return result["structuredContent"]

    def test_answers_are_the_commands_own_and_come_in_pages(self) -> None:
        self.record(self.compile("counting.c"), "700")
        trace = str(self.trace)
        self.connect()
        pages = [self.call("calls", trace=trace, function="leaf", limit=1000)]
        while "nextCursor" in pages[-1]:
            pages.append(self.call("calls", trace=trace, function="leaf", limit=1000,
                                   cursor=pages[-1]["nextCursor"]))
        rows = [row for page in pages for row in page["rows"]]
        self.assertGreater(len(pages), 1)
        self.assertEqual(rows, self.ask("calls", "leaf"))
        printed = self.call("print", trace=trace, expression="-lap", at=rows[9]["moment"])
        self.assertEqual(printed["value"], "-9")
        [logged] = self.call("log", trace=trace, location="leaf", expressions=["lap"],
                             condition="lap == 4")["rows"]
        self.assertEqual(logged["values"], {"lap": "4"})
        self.assertEqual(self.call("list_processes", trace=trace)["rows"][0]["pid"], rows[0]["pid"])
        self.assertIn("did you mean 'leaf'", self.call("calls", trace=trace, function="leef"))
        self.assertIn("no function", self.call("calls", trace=trace, function="--help"))
        self.assertIn("did you mean `function`", self.call("calls", trace=trace, funktion="leaf"))
        self.assertIn("must be a string", self.call("calls", trace=trace, function=["leaf"]))

    def test_programs_are_run_only_under_the_flag(self) -> None:
        self.connect()
        names = {tool["name"] for tool in self.request("tools/list")["result"]["tools"]}
        self.assertLessEqual({"why", "races", "calls", "log", "writes", "stack", "list_traces"}, names)
        self.assertFalse(names & {"record", "hunt"})
        refusal = self.request("tools/call", name="record", arguments={"command": ["touch", "ran"]})
        self.assertIn("--allow-run", refusal["error"]["message"])
        self.assertFalse((self.work / "ran").exists())
        self.environment["_RR_TRACE_DIR"] = str(self.work / "home")
        self.connect("--allow-run")
        recorded = self.call("record", command=["sh", "-c", "echo said; kill -SEGV $$"])
        self.assertEqual((recorded["exit"], recorded["stdout"]), (-11, "said"))
        self.assertEqual(self.call("why", trace=recorded["trace"])["failure"]["kind"], "signal")

    def test_long_work_reports_progress_and_can_be_cancelled(self) -> None:
        self.environment["_RR_TRACE_DIR"] = str(self.work / "home")
        self.connect("--allow-run")
        self.send(id="slow", method="tools/call", params={
            "name": "record", "arguments": {"command": ["sleep", "1000"], "seconds": 1000},
            "_meta": {"progressToken": 7}})
        first, second = self.receive()["params"], self.receive()["params"]
        self.assertEqual(first["progressToken"], 7)
        self.assertGreater(second["progress"], first["progress"])
        self.send(method="notifications/cancelled", params={"requestId": "slow"})
        reply = self.request("ping")
        while "id" not in reply:
            reply = self.receive()
        self.assertEqual(reply["result"], {})

    def test_no_message_ends_the_server(self) -> None:
        self.connect()
        for line, code in [(b"{", -32700), (b"\xff\x00", -32700), (b"[" * 100_000, -32700), (b"[]", -32600),
                           (b'{"id": 1, "method": "ping"}', -32600), (b'"' + b"x" * 3_000_000 + b'"', -32600),
                           (b'{"jsonrpc": "2.0", "id": 1, "method": "rule"}', -32601),
                           (b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": 4}', -32602)]:
            self.write(line)
            self.assertEqual(self.receive()["error"]["code"], code)
        self.assertEqual(self.request("ping")["result"], {})
