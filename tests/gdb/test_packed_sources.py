"""A packed trace brings its sources and .dwo files, whose paths are not to be trusted."""

import ctypes
import shutil
import signal
import struct

from harness import QUICK, REPRISE, DebuggerTest

PROGRAM = """struct box { int width, *height; };
int area(struct box box) { return box.width * *box.height; }
int main(void) { return area((struct box){6, 0}); }
"""
SESSION = r"""
    (gdb) frame
    return box.width \* \*box.height
    not: warning
    (gdb) print box
    width = 6
"""


class PackedSources(DebuggerTest):
    def record_built(self, *flags: str) -> None:
        self.built = self.work / "built"
        (self.built / "objects").mkdir(parents=True)
        self.source = self.built / "area.c"
        self.source.write_text(PROGRAM)
        self.run_command("env", "-C", self.built / "objects", "cc", "-g", "-gsplit-dwarf", "../area.c", "-o",
                         "../area", *flags)
        self.record(self.built / "area", status=-signal.SIGSEGV)

    def check_both_readers(self) -> None:
        self.replay(SESSION, "-e")
        answer = self.run_command(REPRISE, "why", self.trace, status=None)
        self.assertIn("return box.width * *box.height", answer)
        self.assertNotIn(".dwo", answer)

    def test_after_the_build_has_gone(self) -> None:
        self.record_built()
        self.assertIn("1 source file and 1 .dwo file", self.run_command(REPRISE, "pack", self.trace))
        self.source.write_text("edited\n" * 3)
        self.replay(SESSION, "-e")
        shutil.rmtree(self.built)
        self.check_both_readers()

    def test_a_relative_build_directory(self) -> None:
        self.record_built(f"-fdebug-prefix-map={self.work}/built=.")
        self.run_command(REPRISE, "pack", "-o", "sent.tar.zst", self.trace)
        shutil.rmtree(self.built)
        self.trace = self.work / "sent.tar.zst"
        self.check_both_readers()

    def test_an_absolute_name(self) -> None:
        self.record_built("-dumpdir", f"{self.work}/built/")
        self.run_command(REPRISE, "pack", self.trace)
        shutil.rmtree(self.built)
        self.check_both_readers()

    def test_sources_are_left_out_when_asked_or_not_ours(self) -> None:
        self.record_built()
        output = self.run_command(REPRISE, "pack", "--no-sources", "-o", "a", self.trace)
        self.assertIn("0 source files", output)
        (self.built / "area").unlink()
        self.assertIn("leaving out the sources", self.run_command(REPRISE, "pack", self.trace))
        self.assertNotIn(b"box.width *", (self.trace / "build-files").read_bytes())

    def write_entry(self, path: bytes, size: int) -> None:
        body = struct.pack("<16xQIHH", size, 0, len(path) + 1, 0) + path + b"\0" + b"text"
        body += bytes(-len(body) % 8)
        digest = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
        digest.restype = ctypes.c_uint64
        checksum = struct.pack("<Q", digest(body, ctypes.c_size_t(len(body))))
        (self.trace / "build-files").write_bytes(body + checksum)

    def test_paths_stay_inside_and_sizes_are_checked(self) -> None:
        self.record("basics", status=3)
        self.write_entry(b"../" * 40 + bytes(self.work / "escaped"), 4)
        self.replay("reprise: cannot unpack .*leads too far up", *QUICK)
        self.assertFalse((self.work / "escaped").exists())
        self.write_entry(b"/a.c", 1 << 63)
        refusal = self.run_command(REPRISE, "verify", self.trace, status=65)
        self.assertIn("build-files has a bad entry", refusal)
