"""Reprise under the name `rr`, driven as Delve, Midas, CLion and VS Code drive it."""

import json
import shlex
import socket
import subprocess
from pathlib import Path
from typing import Optional
from xml.parsers import expat

from harness import GDB, PATIENCE, PROGRAMS, REPRISE, Client, DebuggerTest, Server, Word, address_of

GUIDE = Path(__file__).parents[2] / "docs" / "from-rr.md"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Delve:
    """Sends the packets that Delve's gdbserial package does, and reads the replies as it does."""

    def __init__(self, client: Client) -> None:
        self.client = client
        client.socket.sendall(b"+")
        assert client.ask("QStartNoAckMode") == "OK"
        assert client.ask("QThreadSuffixSupported") == ""
        assert "multiprocess+" in client.ask(
            "qSupported:multiprocess+;swbreak+;hwbreak+;no-resumed+;xmlRegisters=i386")
        assert client.ask("Hgp0.0") == "OK"
        assert client.ask("qRegisterInfo0") == ""
        self.sizes = self.read_registers_of("target.xml")
        for unsupported in ("QListThreadsInStopReply", "x0,0", "_M100,rwx"):
            assert client.ask(unsupported) == ""
        self.thread = self.threads()[0]
        assert client.ask(f"qThreadStopInfo{self.thread}") == ""

    def read_registers_of(self, annex: str) -> dict[str, int]:
        """Only the children of a file's root count."""
        sizes: dict[str, int] = {}
        ancestors: list[str] = []

        def begin(tag: str, attributes: dict[str, str]) -> None:
            if len(ancestors) == 1 and tag == "reg":
                sizes[attributes["name"]] = int(attributes["bitsize"]) // 8
            elif len(ancestors) == 1 and tag == "xi:include":
                sizes.update(self.read_registers_of(attributes["href"]))
            ancestors.append(tag)

        parser = expat.ParserCreate()
        parser.StartElementHandler = begin
        parser.EndElementHandler = lambda tag: ancestors.pop()
        parser.Parse(self.client.transfer("features", annex), True)
        return sizes

    def threads(self) -> list[str]:
        threads = self.client.ask("qfThreadInfo")[1:].split(",")
        assert self.client.ask("qsThreadInfo") == "l"
        return threads

    def register(self, name: str) -> int:
        assert self.client.ask(f"Hg{self.thread}") == "OK"
        block = bytes.fromhex(self.client.ask("g"))
        assert len(block) == sum(self.sizes.values())
        start = sum(list(self.sizes.values())[:list(self.sizes).index(name)])
        return int.from_bytes(block[start:start + self.sizes[name]], "little")

    def resume(self, packet: str) -> str:
        stop = self.client.ask(packet)
        self.thread = stop.partition("thread:")[2].partition(";")[0]
        return stop

    def leave_breakpoint(self) -> None:
        place = f"0,{self.register('rip'):x},1"
        assert self.client.ask(f"z{place}") == "OK"
        assert self.resume(f"vCont;s:{self.thread}").startswith("T05")
        assert self.client.ask(f"Z{place}") == "OK"

    def rewind(self) -> str:
        assert self.client.ask("Hcp-1.-1") == "OK"
        return self.resume("bc")


class FrontEnds(DebuggerTest):
    def setUp(self) -> None:
        super().setUp()
        (self.work / "rr").symlink_to(Path(REPRISE).resolve())
        self.environment["PATH"] += f":{self.work}"
        self.rr = self.work / "rr"

    def listen(self, *command: Word) -> Server:
        process = self.start(*command)
        return Server(process, self.await_line(process, "^  'gdb' "))

    def open_as_delve(self, program: str) -> tuple[Server, Delve]:
        self.assertEqual(self.run_command(self.rr, "--version"), "rr version 5.9.0\n")
        self.environment["_RR_TRACE_DIR"] = str(self.work / "traces")
        record = 'exec "$0" record --print-trace-dir=3 "$1" 3>&1 >/dev/null'
        trace = self.run_command("sh", "-c", record, self.rr, PROGRAMS / program, status=None).strip()
        server = self.listen(self.rr, "replay", "--dbgport=0", trace)
        self.assertEqual(server.words[-1], str(PROGRAMS / program))
        return server, Delve(self.connect(server))

    def quit_as_delve(self, server: Server, delve: Delve) -> None:
        self.assertRegex(delve.client.ask("k"), "^X")
        self.assertNotIn("reprise: ", server.finish())

    def test_delve_follows_threads_both_ways(self) -> None:
        server, delve = self.open_as_delve("threads")
        place = delve.client.entry_point() + address_of("threads", "take_turn")
        self.assertEqual(delve.client.ask(f"Z0,{place:x},1"), "OK")
        visits = []
        while delve.resume("vCont;c").startswith("T05"):
            self.assertEqual(delve.register("rip"), place)
            self.assertIn(delve.thread, delve.threads())
            visits.append((delve.register("rsi"), delve.register("rdi"), delve.register("fs_base")))
            delve.leave_breakpoint()
        self.assertEqual([visit[:2] for visit in visits], [(1, 0), (1, 1), (2, 0), (2, 1), (3, 0), (3, 1)])
        self.assertEqual(len({visit[2] for visit in visits}), 2)
        # Unlike gdb, Delve leaves a breakpoint in place when it goes back from it.
        for visit in reversed(visits):
            self.assertRegex(delve.rewind(), "^T05")
            self.assertEqual((delve.register("rsi"), delve.register("rdi")), visit[:2])
        self.assertRegex(delve.rewind(), "^T00")
        self.quit_as_delve(server, delve)

    def test_delve_watches_calls_and_restarts(self) -> None:
        server, delve = self.open_as_delve("basics")
        client = delve.client
        total = delve.client.entry_point() + address_of("basics", "total")
        self.assertEqual(client.ask(f"Z2,{total:x},4"), "OK")
        while client.ask(f"m{total:x},4") != "05000000":
            self.assertIn(f"watch:{total:x};", delve.resume("vCont;c"))
        self.assertEqual(client.command("checkpoint", "main.go:9"), "Checkpoint 1 at main.go:9")

        pc = delve.register("rip")
        delve.client.transfer("siginfo")
        self.assertEqual(client.ask("P10=" + (pc + 1).to_bytes(8, "little").hex()), "OK")
        self.assertEqual(client.ask(f"M{total:x},4:ff000000"), "OK")
        self.assertEqual(client.ask("qXfer:siginfo:write::0:"), "0")
        self.assertEqual((delve.register("rip"), client.ask(f"m{total:x},4")), (pc, "05000000"))

        for goal, value in (("", "00000000"), (";" + b"c1".hex(), "05000000")):
            self.assertRegex(client.ask("vRun;" + goal), "^T")
            self.assertRegex(delve.resume("vCont;c"), "^T00")
            self.assertEqual(client.ask(f"m{total:x},4"), value)
        self.quit_as_delve(server, delve)

    def test_delve_calls_go_from_trap_to_trap(self) -> None:
        server, delve = self.open_as_delve("basics")
        client = delve.client
        start = delve.client.entry_point()
        self.assertEqual(client.ask(f"Z0,{start + address_of('basics', 'main'):x},1"), "OK")
        delve.resume("vCont;c")
        delve.client.transfer("siginfo")
        traps = start + address_of("basics", "trap_twice")
        self.assertEqual(client.ask("P10=" + traps.to_bytes(8, "little").hex()), "OK")
        for passed in (1, 2):
            self.assertRegex(delve.resume("vCont;c"), "^T05")
            self.assertEqual(delve.register("rip"), traps + passed)
        self.quit_as_delve(server, delve)

    def test_midas_and_clion(self) -> None:
        self.environment["_RR_TRACE_DIR"] = str(self.work / "traces")
        self.run_command(self.rr, "true")
        self.run_command(self.rr, "record", "sh", "-c", f"{shlex.quote(str(PROGRAMS / 'basics'))}; true")
        self.assertEqual(self.run_command(self.rr, "ls", self.work / "traces", "-t", "-r"), "true-0\nsh-0\n")
        pid = self.run_command(self.rr, "ps", "sh-0").splitlines()[-1].split()[0]
        script = self.run_command(self.rr, "gdbinit")
        (self.work / "script").write_text(script[:script.index("define hook-run")])
        port = str(free_port())
        server = self.listen(self.rr, "replay", "-h", "127.0.0.1", "-s", port, "-p", pid, "-k", "sh-0")
        self.follow("""
            (gdb) break square if number == 4
            (gdb) continue
            (gdb) set variable total = 14
            not: .
            (gdb) checkpoint
            Checkpoint 1 at .*basics.c:9$
        """, [GDB, "-x", "script", *server.words[1:]])
        self.follow("(gdb) print total\n= 14$", [GDB, *server.words[1:]])
        server.process.terminate()
        server.finish()

    def tell(self, gdb: "subprocess.Popen[str]", command: str, awaited: Optional[str] = None) -> str:
        """Sends an MI command, which must succeed, and returns the line that was awaited."""
        assert gdb.stdin is not None
        gdb.stdin.write(command + "\n")
        gdb.stdin.flush()
        line = self.await_line(gdb, r"^\^error|" + (awaited or r"^\^"))
        self.assertNotRegex(line, r"^\^error", command)
        return line

    def test_the_documented_vs_code_configuration(self) -> None:
        """The commands are those of the C/C++ extension's launch, in its order."""
        text = GUIDE.read_text().partition("```json")[2].partition("```")[0]
        places = {"50505": free_port(), "${workspaceFolder}/build/app": PROGRAMS / "basics",
                  "${workspaceFolder}": self.work, "/usr/local/bin/reprise": REPRISE}
        for documented, here in places.items():
            text = text.replace(documented, str(here))
        launch = json.loads(text)["configurations"][0]
        self.environment["_RR_TRACE_DIR"] = str(self.work / "traces")
        self.run_command(REPRISE, "record", launch["program"], status=3)
        (self.work / ".vscode").mkdir()
        (self.work / ".vscode" / "reprise.gdb").write_text(self.run_command(REPRISE, "gdbinit"))

        server = self.start(launch["debugServerPath"], *shlex.split(launch["debugServerArgs"]))
        self.await_line(server, launch["serverStarted"])
        gdb = self.start(GDB, "-nx", "--interpreter=mi", stdin=subprocess.PIPE)

        def console(command: str, awaited: Optional[str] = None) -> str:
            return self.tell(gdb, "-interpreter-exec console " + json.dumps(command), awaited)

        self.tell(gdb, "-gdb-set mi-async on")
        for command in (setup["text"] for setup in launch["setupCommands"]):
            self.tell(gdb, command) if command.startswith("-") else console(command)
        self.tell(gdb, "-gdb-set stop-on-solib-events 1")
        self.tell(gdb, "-file-exec-and-symbols " + json.dumps(launch["program"]))
        self.tell(gdb, "-break-insert -f main")
        self.assertTrue(launch["useExtendedRemote"])
        self.tell(gdb, "-target-select extended-remote " + launch["miDebuggerServerAddress"])
        stop = "solib-event"
        while "solib-event" in stop:
            stop = self.tell(gdb, "-" + launch["launchCompleteCommand"], r"^\*stopped")
        self.assertIn('func="main"', stop)

        self.tell(gdb, '-break-insert -f -c "number == 4" square')
        self.assertIn('value="4"', self.tell(gdb, "-exec-continue", r"^\*stopped"))
        console("checkpoint")
        self.assertIn('func="main"', console("reverse-finish", r"^\*stopped"))
        self.assertIn('line="29"', console("last total", r"^\*stopped"))
        self.assertIn('value="5"', self.tell(gdb, "-var-create - * total", r"^\^done,name"))
        console("restart 1", r"^\*stopped")
        self.assertIn('value="14"', self.tell(gdb, "-data-evaluate-expression total", r"^\^done,value"))
        console("kill")
        self.tell(gdb, "-gdb-exit")
        self.assertEqual((gdb.wait(PATIENCE), server.wait(PATIENCE)), (0, 0))
