"""gdb finds the debug files that `pack` added, after the originals have gone."""

import shutil
from pathlib import Path

from harness import GDB, REPRISE, DebuggerTest

LIBRARY = "int triple(int number) {\n    return 3 * number;\n}\n"
PROGRAM = "int triple(int);\nint main(void) {\n    int seven = 7;\n    return triple(seven) - 21;\n}\n"
SESSION = r"""
    (gdb) break main
    (gdb) continue
    (gdb) break triple
    (gdb) continue
    triple \(number=7\) at .*library.c:2
    (gdb) up
    main \(\) at .*program.c:4
    (gdb) print seven
    = 7
"""
BOTH_WAYS: list[list[str]] = [[], ["--serve-files"]]


class PackedTest(DebuggerTest):
    def build(self, *flags: str) -> list[Path]:
        self.built = self.work / "built"
        self.built.mkdir()
        (self.built / "library.c").write_text(LIBRARY)
        (self.built / "program.c").write_text(PROGRAM)
        library, program = self.built / "library.so", self.built / "program"
        self.run_command("gcc", "-g", *flags, "-shared", "-fPIC", "-o", library, self.built / "library.c")
        self.run_command("gcc", "-g", *flags, "-o", program, self.built / "program.c", library)
        return [library, program]

    def split_by_link(self) -> None:
        for file in self.build("-Wl,--build-id=none"):
            self.run_command("objcopy", "--only-keep-debug", file, f"{file}.debug")
            self.run_command("objcopy", "--strip-debug", f"--add-gnu-debuglink={file}.debug", file)
        self.record(self.built / "program")

    def split_by_build_id(self) -> None:
        for file in self.build("-Wl,--build-id"):
            build_id = self.run_command("readelf", "-n", file).partition("Build ID: ")[2].split()[0]
            debug = self.built / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
            debug.parent.mkdir(parents=True, exist_ok=True)
            self.run_command("objcopy", "--only-keep-debug", file, debug)
            self.run_command("objcopy", "--strip-debug", file)
        self.record(self.built / "program")

    def send(self) -> None:
        packed = self.work / "sent trace.tar.zst"
        self.run_command(REPRISE, "pack", "--debug-dir", self.built, "-o", packed, self.trace)
        shutil.rmtree(self.built)
        shutil.rmtree(self.trace)
        self.trace = packed

    def refusal(self) -> str:
        return self.run_command(REPRISE, "verify", self.trace, status=65)

    def test_debuglink(self) -> None:
        self.split_by_link()
        self.send()
        self.replay(SESSION)
        self.replay(SESSION, "--serve-files")

    def test_build_id(self) -> None:
        self.split_by_build_id()
        self.send()
        self.replay(SESSION)
        self.replay(SESSION, "--serve-files")

    def test_same_programs_without_their_debug_files(self) -> None:
        self.split_by_link()
        self.run_command(REPRISE, "pack", self.trace)
        packed = sorted(self.trace.iterdir())
        self.run_command(REPRISE, "pack", self.trace)
        self.assertEqual(sorted(self.trace.iterdir()), packed)
        for debug in self.built.glob("*.debug"):
            debug.unlink()
        self.replay(SESSION)

    def test_damaged_debug_files(self) -> None:
        self.split_by_link()
        self.run_command(REPRISE, "pack", self.trace)
        for name in "program.debug", "debug-files":
            file = self.trace / name
            sound = file.read_bytes()
            file.write_bytes(sound[:100] + bytes([sound[100] ^ 1]) + sound[101:])
            self.assertIn(f"{name} fails its checksum", self.refusal())
            file.write_bytes(sound)
        (self.trace / "program.debug").unlink()
        self.assertIn("program.debug cannot be read", self.refusal())

    def test_scripts_in_debug_files_do_not_run(self) -> None:
        program = self.build("-Wl,--build-id=0xabcdef12")[1]
        script = self.work / "script"
        script.write_bytes(b"\4script\nopen('ran', 'w')\n\0")
        debug = self.built / ".build-id" / "ab" / "cdef12.debug"
        debug.parent.mkdir(parents=True)
        self.run_command("objcopy", "--only-keep-debug", program, debug)
        self.run_command("objcopy", f"--add-section=.debug_gdb_scripts={script}", debug)
        self.run_command("objcopy", "--strip-debug", program)
        self.record(program)
        self.send()
        for flags in BOTH_WAYS:
            output = self.run_command(REPRISE, "replay", "-d", GDB, *flags, self.trace, "--", "-nx", "-batch",
                                      "-ex", "info line main")
            self.assertIn("program.c", output)
            self.assertFalse((self.work / "ran").exists())
        self.run_command(REPRISE, "replay", "-d", GDB, self.trace, "--", "-nx", "-batch",
                         "-iex", "set auto-load safe-path /")
        self.assertTrue((self.work / "ran").exists(), "the script should run once it is trusted")

    def test_names_stay_text(self) -> None:
        name = self.work / "a\nshell touch ran\n\x1b[31m'\"<&"
        shutil.copy("/usr/bin/true", name)
        self.record(name, "\x1b]0;title\a")
        for flags in BOTH_WAYS:
            outputs = self.replay("""
                (gdb) info proc
                cmdline = .*title
                (gdb) info proc mappings
                shell touch ran
                (gdb) run
                (gdb) info inferiors
            """, *flags)
            self.assertNotIn("\x1b", "".join(outputs))
            self.assertFalse((self.work / "ran").exists())
