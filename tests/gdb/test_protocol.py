"""The server by itself: other clients, bad packets, and ways of ending."""

import os
import random
import signal
import subprocess

from harness import GDB, PROGRAMS, QUIET_GDB, REPRISE, DebuggerTest, address_of


class Protocol(DebuggerTest):
    def setUp(self) -> None:
        super().setUp()
        self.record("basics", status=3)

    def test_the_printed_command_connects(self) -> None:
        server = self.serve("-k")
        self.assertEqual(server.line,
                         "  'gdb' '-l' '10000' '-ex' 'set sysroot /' '-ex' "
                         f"'target extended-remote 127.0.0.1:{server.port}' '{PROGRAMS / 'basics'}'\n")
        script = self.run_command(REPRISE, "gdbinit")
        (self.work / "script").write_text(script[:script.index("define hook-run")])
        command = [GDB, "-x", "script", *server.words[1:]]
        self.follow("(gdb) break square if number == 2\n(gdb) continue\n(gdb) when\nCompleted", command)
        self.follow("(gdb) print total\n= 1$", command)
        self.assertIn("cannot listen", self.run_command(REPRISE, "replay", "-s", str(server.port), self.trace,
                                                        status=69))
        server.process.send_signal(signal.SIGTERM)
        self.assertNotIn("reprise: ", server.finish())

    def test_the_packets_that_delve_sends(self) -> None:
        server = self.serve()
        client = self.connect(server)
        self.assertRegex(client.ask("vCont;c"), "^T09")
        end = client.command("when")
        self.assertEqual(client.command("checkpoint", "end.go:1"), "Checkpoint 1 at end.go:1")
        self.assertRegex(client.ask("bc"), "^T00.*replaylog:begin;")
        self.assertRegex(client.ask("vRun;;" + b"c1".hex()), "^T")
        self.assertRegex(client.ask("vCont;c"), "^T00")
        self.assertEqual(client.command("when"), end)
        client.ask("k")
        self.assertNotIn("reprise: ", server.finish())
        self.assertEqual(server.process.returncode, 0)

    def test_writes(self) -> None:
        server = self.serve()
        client = self.connect(server)
        registers = client.ask("g")
        stack = int.from_bytes(bytes.fromhex(client.ask("p7")), "little")
        self.assertEqual(client.ask("G" + registers), "OK")
        self.assertEqual(client.ask(f"M{stack:x},8:" + client.ask(f"m{stack:x},8")), "OK")
        self.assertEqual(client.ask(f"M{stack:x},1:ff"), "E.a replay is read-only")
        self.assertEqual(client.ask("P0=0102030405060708"), "E.a replay is read-only")
        self.assertEqual(client.ask("g"), registers)
        for unmapped in ("m0,8", "mffffffffffffffff,ffffffffffffffff", "M0,1:00"):
            self.assertEqual(client.ask(unmapped), "E0e")
        client.ask("k")
        server.finish()

    def test_only_recorded_files_are_served(self) -> None:
        (self.work / "private").write_text("text")
        server = self.serve("--serve-files")
        client = self.connect(server)
        program = bytes(PROGRAMS / "basics").hex()
        self.assertEqual(client.ask(f"vFile:open:{bytes(self.work / 'private').hex()},0,0"), "F-1,2")
        self.assertEqual(client.ask(f"vFile:open:{program},1,0"), "F-1,1e")
        self.assertEqual(client.ask(f"vFile:open:{program},0,0"), "F0")
        self.assertEqual(client.ask("vFile:pread:0,4,0"), "F4;\x7fELF")
        self.assertEqual(client.ask("vFile:pread:0,4,ffffffffffffffff"), "F0;")
        self.assertEqual(client.ask("vFile:pread:7,4,0"), "F-1,9")
        client.ask("k")
        server.finish()

    def test_any_number_of_files_can_be_open(self) -> None:
        server = self.serve("--serve-files")
        client = self.connect(server)
        program = bytes(PROGRAMS / "basics").hex()
        for descriptor in range(9000):
            self.assertEqual(client.ask(f"vFile:open:{program},0,0"), f"F{descriptor:x}")
        client.ask("k")
        server.finish()

    def test_the_server_evaluates_conditions(self) -> None:
        """gdb would hide a server that did not, by evaluating them again."""
        server = self.serve("-q")
        client = self.connect(server)
        square = client.entry_point() + address_of("basics", "square")
        rdi_is_seven = "26000522071327"
        self.assertEqual(client.ask(f"Z0,{square:x},1;X7,{rdi_is_seven}"), "OK")
        for forwards_or_back, end in (("c", "^T09"), ("bc", "replaylog:begin")):
            self.assertRegex(client.ask(forwards_or_back), "^T05")
            self.assertEqual(client.ask("p5"), "0700000000000000")
            self.assertRegex(client.ask(forwards_or_back), end)
        client.ask("k")
        server.finish()

    def test_bad_packets(self) -> None:
        server = self.serve()
        client = self.connect(server)
        registers = client.ask("g")
        client.socket.sendall(b"$g#00")
        client.expect(rb"(-)")
        self.assertEqual(client.ask("QStartNoAckMode"), "OK")
        client.socket.sendall(b"$g#00")
        self.assertIn("checksum", client.receive())
        self.assertEqual(client.ask("m" + "0" * 1_000_000), "E.oversized packet")
        for packet in ("m", "m1,", "mzz,1", "M1,2:00", "X1,1:}", "G00", "P0=00", "Z0", "Z2,1,0", "Hx",
                       "vCont;q", "qXfer:auxv:read::", "qRRCmd:when:x", "qRRCmd:when:-1:x", "vRun;;6",
                       "vFile:open:"):
            self.assertEqual(client.ask(packet), "E.malformed packet", packet)
        for packet in ("pffff", "T7fffffff", "qRRCmd:no:-1", "qRRCmd:last:-1", "qXfer:features:read:x:0,9"):
            self.assertRegex(client.ask(packet), r"^E\.\w", packet)
        self.assertEqual(client.ask("vMustReplyEmpty"), "")
        self.assertEqual(client.ask("g"), registers)
        client.ask("k")
        self.assertRegex(server.finish(), "(?s)checksum.*oversized.*malformed packet 'm'")

    def test_mangled_packets(self) -> None:
        server = self.serve()
        client = self.connect(server)
        generator = random.Random(1)
        samples = ["m7ffffffde000,40", "M7ffffffde000,2:0000", "p10", "P0=0000000000000000", "Hgp1.1", "T1",
                   "Z0,1000,1;X3,220027", "z2,1000,8", "qXfer:features:read:target.xml:0,100",
                   "qXfer:siginfo:write::0:a", "qGetTLSAddr:p0.0,0,10", "vFile:pread:0,10,0", "qSymbol:10:41",
                   "QPassSignals:e;f", "qRRCmd:delete checkpoint:-1:31", "qRcmd,7768656e"]
        for _ in range(400):
            packet = list(generator.choice(samples))
            place = generator.randrange(1, len(packet))
            junk = generator.choice(["", ",", ":", ";", "f" * 15, "\0"])
            packet[place:place + generator.randrange(3)] = junk
            client.ask("".join(packet))
        self.assertRegex(client.ask("c"), "^T09")
        client.ask("k")
        self.assertIn("lap 10 total 385", server.finish())

    def test_a_dropped_connection(self) -> None:
        server = self.serve()
        first = self.connect(server)
        first.ask("s")
        first.socket.sendall(b"$half a pack")
        first.socket.close()
        self.await_line(server.process, "connection dropped")
        second = self.connect(server)
        self.assertEqual(second.command("when-ticks"), "Current tick: 1")
        self.assertEqual(second.ask("D"), "OK")
        second.socket.close()
        server.finish()
        self.assertEqual(server.process.returncode, 0)

    def test_ctrl_c_ends_a_waiting_server(self) -> None:
        server = self.serve("-e")
        os.killpg(server.process.pid, signal.SIGINT)
        server.finish()
        self.assertEqual(server.process.returncode, 128 + signal.SIGINT)

    def test_the_machine_interface(self) -> None:
        gdb = self.start(REPRISE, "replay", "-d", GDB, "-i", "mi", self.trace, "--", *QUIET_GDB,
                         stdin=subprocess.PIPE)
        assert gdb.stdin is not None
        for command, answer in [
            ("-break-insert -c number>4 square", r"^\^done"),
            ("-exec-continue", r'^\*stopped.*name="number",value="5"'),
            ("-exec-continue", r'^\*stopped.*name="number",value="6"'),
            ("-exec-continue --reverse", r'^\*stopped.*name="number",value="5"'),
            ("-data-evaluate-expression bump()", r'^\^done,value="31"'),
            ("-exec-finish --reverse", r'^\*stopped.*func="main"'),
            ("-data-evaluate-expression total", r'^\^done,value="30"'),
        ]:
            print(command, file=gdb.stdin, flush=True)
            self.await_line(gdb, answer)
        gdb.communicate("-gdb-exit\n")
        self.assertEqual(gdb.returncode, 0)
