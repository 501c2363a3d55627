"""The commands that Reprise adds to gdb. Most only pass a request to the replay's server.

gdb runs this in the one namespace that it shares with the user's own Python, so it defines only `Reprise`.
"""

from __future__ import annotations

import re
from collections.abc import Callable

import gdb


class Reprise:
    confirmed = False
    calls_running = 0
    has_told_lines = False
    catches_forks = False
    enabled: set[int] = set()
    most_lines = 1500
    with open("/proc/self/cmdline", errors="replace") as words:
        speaks_mi = bool(re.search(r"\0--?i\w*[=\0]mi", words.read()))

    @staticmethod
    def send(packet: str) -> str:
        # Older gdbs lack send_packet. Newer ones need it, as under MI they quote what a command prints.
        connection = getattr(gdb.selected_inferior(), "connection", None)
        if connection is not None and hasattr(connection, "send_packet"):
            reply: bytes = connection.send_packet(packet)
            return reply.decode(errors="replace")
        received = re.search('received: "(.*)"', gdb.execute("maintenance packet " + packet, to_string=True))
        return received[1] if received else ""

    @staticmethod
    def ask(name: str, *arguments: object) -> str:
        """Has the server run one of its commands, for the selected thread."""
        thread = gdb.selected_thread()
        fields = ["qRRCmd", name, str(thread.ptid[1] if thread else -1)]
        fields += [str(argument).encode().hex() for argument in arguments]
        reply = Reprise.send(":".join(fields))
        if reply.startswith("E."):
            raise gdb.GdbError("reprise: " + reply[2:])
        if not reply:
            raise gdb.GdbError("This target is not a Reprise replay.")
        return bytes.fromhex(reply).decode(errors="replace")

    @staticmethod
    def command(name: str, category: int = gdb.COMMAND_STATUS,
                completer: int = gdb.COMPLETE_NONE) -> Callable[[Callable[[str], None]], None]:
        """Makes a function into a gdb command, whose help is the function's docstring."""
        def register(function: Callable[[str], None]) -> None:
            def invoke(self: gdb.Command, text: str, from_tty: bool) -> None:
                try:
                    function(text.strip())
                except gdb.error as error:
                    raise gdb.GdbError(str(error))
            kind = type(name, (gdb.Command,), {"__doc__": function.__doc__, "invoke": invoke})
            kind(name, category, completer)
        return register

    @staticmethod
    def query(name: str, description: str) -> None:
        """Adds a gdb command that prints the answer of the server's command of the same name."""
        def show(text: str) -> None:
            Reprise.forget_calls()
            print(Reprise.ask(name))
        show.__doc__ = description
        Reprise.command(name)(show)

    @staticmethod
    def number(text: str, what: str) -> int:
        if not text:
            raise gdb.GdbError(f"Argument required ({what}).")
        return int(gdb.parse_and_eval(text))

    @staticmethod
    def forget_calls() -> None:
        """Drops the copy in which an expression's function calls ran."""
        try:
            thread = gdb.selected_thread()
            if Reprise.calls_running > 0 or thread is None or not thread.is_stopped():
                return
            if Reprise.ask("forget-calls") == "forgotten":
                gdb.execute("maintenance flush dcache", to_string=True)
        except (gdb.error, gdb.GdbError):
            pass

    @staticmethod
    def note_call(event: object) -> None:
        if isinstance(event, gdb.InferiorCallPreEvent):
            Reprise.calls_running += 1
        else:
            Reprise.calls_running -= 1
            # MI has no prompt to hook. Elsewhere an event may never run, and gdb 13 then crashes on exit.
            if Reprise.speaks_mi:
                gdb.post_event(Reprise.forget_calls)

    @staticmethod
    def refresh_watchpoints() -> None:
        """gdb remembers their values, and knows nothing of the changes that were skipped."""
        for point in gdb.breakpoints():
            if point.enabled and point.type != gdb.BP_BREAKPOINT and point.expression:
                point.enabled = False
                point.enabled = True

    @staticmethod
    def locate(text: str) -> tuple[int, int, int, Callable[[], gdb.Value]]:
        """Returns an expression's address, size and mask of bits (0 for all), and a way to read it."""
        member = re.fullmatch(r"([\w$:.>\[\]-]+|\(.*\))(?:\.|->)(\w+)", text)
        if member:
            whole = gdb.parse_and_eval(member[1])
            while whole.type.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF):
                whole = whole.referenced_value()
            for field in whole.type.strip_typedefs().fields():
                if field.name == member[2] and field.bitsize and whole.address is not None:
                    return Reprise.locate_bits(whole.address, field)
        value = gdb.parse_and_eval(text)
        if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
            value = value.referenced_value()
        if value.address is None:
            raise gdb.GdbError(f"`{text}` is not in memory; name a variable, a field or *POINTER.")
        return int(value.address), value.type.sizeof, 0, value.address.dereference

    @staticmethod
    def locate_bits(whole: gdb.Value, field: gdb.Field) -> tuple[int, int, int, Callable[[], gdb.Value]]:
        """The same for a bit-field of the structure that `whole` points to."""
        start, skipped = divmod(field.bitpos, 8)
        mask = ((1 << field.bitsize) - 1) << skipped
        size = (mask.bit_length() + 7) // 8
        if size > 8:
            raise gdb.GdbError(f"The bit-field `{field.name}` spans {size} bytes, and `last` can follow 8; "
                               "use `watch -l` and `reverse-continue`.")
        return int(whole) + start, size, mask, lambda: whole.dereference()[field]

    @staticmethod
    def line_bounds() -> list[int]:
        """Where each range of the selected function's line table starts, and then where the function ends."""
        block = gdb.selected_frame().block()
        while block.superblock is not None and not block.superblock.is_static:
            block = block.superblock
        bounds = [block.start]
        while bounds[-1] < block.end:
            last = gdb.find_pc_line(bounds[-1]).last
            if last is None or last < bounds[-1] or len(bounds) == Reprise.most_lines:
                return []
            bounds.append(min(last + 1, block.end))
        return bounds

    @staticmethod
    def line_numbers(starts: list[int]) -> list[int]:
        """Numbers that are equal for the ranges of one line of one file."""
        places = [gdb.find_pc_line(start) for start in starts]
        seen: dict[object, int] = {}
        return [seen.setdefault((place.symtab and place.symtab.filename, place.line), len(seen))
                for place in places]

    @staticmethod
    def tell_lines(numbered: bool = False) -> None:
        """Lets the server skip the steps that stay within a line. A software watchpoint needs them all."""
        try:
            if all(point.type != gdb.BP_WATCHPOINT for point in gdb.breakpoints() if point.enabled):
                bounds = Reprise.line_bounds()
                Reprise.ask("lines", *(end - start for start, end in zip([0, *bounds], bounds)))
                Reprise.has_told_lines = True
                if numbered and bounds:
                    Reprise.ask("line-numbers", *Reprise.line_numbers(bounds[:-1]))
        except (RuntimeError, gdb.GdbError):
            pass

    @staticmethod
    def forget_lines(event: object = None) -> None:
        try:
            if Reprise.has_told_lines:
                Reprise.ask("lines")
                Reprise.has_told_lines = False
        except (gdb.error, gdb.GdbError):
            pass

    @staticmethod
    def tell_catchpoints(event: object, gone: gdb.Breakpoint | None = None) -> None:
        """The protocol does not say whether forks are to stop the program, which matters going backwards."""
        kind = getattr(gdb, "BP_CATCHPOINT", None)
        try:
            if isinstance(event, gdb.Breakpoint) and event.type != kind:
                return
            numbers = [str(point.number) for point in gdb.breakpoints()
                       if point.enabled and point.type == kind and point is not gone]
            wanted = bool(numbers and re.search(r"(?m)^\d+ +catchpoint +\w+ +y +v?fork", gdb.execute(
                "info breakpoints " + " ".join(numbers), to_string=True)))
            if wanted != Reprise.catches_forks:
                Reprise.ask("catch-forks", int(wanted))
                Reprise.catches_forks = wanted
        except (RuntimeError, gdb.GdbError):
            pass

    @staticmethod
    def note_stop(event: object) -> None:
        try:
            if isinstance(event, gdb.BreakpointEvent):
                Reprise.ask("note-breakpoint")
        except (gdb.error, gdb.GdbError):
            pass

    @staticmethod
    def note_breakpoint(point: gdb.Breakpoint) -> None:
        if point.enabled:
            Reprise.enabled.add(point.number)
        elif not point.pending:
            Reprise.enabled.discard(point.number)

    @staticmethod
    def revive_breakpoints(event: gdb.NewObjFileEvent) -> None:
        """gdb silently disables those that a new program lacks, and the replay can come back to theirs."""
        if event.new_objfile.filename == gdb.current_progspace().filename:
            for point in gdb.breakpoints():
                if point.number in Reprise.enabled and point.type == gdb.BP_BREAKPOINT and not point.enabled:
                    point.enabled = True

    @staticmethod
    def before_run() -> None:
        # Nothing is lost by starting again, so there is nothing to confirm.
        Reprise.confirmed = Reprise.confirmed or bool(gdb.parameter("confirm"))
        gdb.execute("set confirm off")
        try:
            path = Reprise.ask("executable")
        except (gdb.error, gdb.GdbError):
            return
        if path != "unchanged":
            gdb.execute("file " + re.sub(r"([^\w/.-])", r"\\\1", path))

    @staticmethod
    def after_run() -> None:
        gdb.execute("set args")
        if Reprise.confirmed:
            gdb.execute("set confirm on")
        Reprise.confirmed = False
        Reprise.refresh_watchpoints()


Reprise.query("when", "Show the number of the last event that the process has completed.")
Reprise.query("when-ticks", "Show how many instructions the current thread has run.")
Reprise.query("when-moment", "Show the name of the present moment, for `seek`, `replay --at` and `ask`.")
Reprise.query("when-tid", "Show the id that the current thread had when it was recorded.")
Reprise.query("elapsed-time", "Show how far into the recording the present moment came.")
Reprise.query("absolute-time", "Show when the present moment came, in seconds since 1970.")
Reprise.query("when-end", "Show the number of the last event of the recording.")
Reprise.query("info checkpoints", "List the checkpoints.")
Reprise.query("info timeline", "Show the memory that going backwards takes.")


@Reprise.command("checkpoint", gdb.COMMAND_RUNNING)
def _(text: str) -> None:
    """Remember the present moment, for `restart`."""
    frame = gdb.newest_frame()
    place = frame.find_sal()
    source = place.symtab.filename if place.symtab else frame.name() or hex(frame.pc())
    print(Reprise.ask("checkpoint", f"{source}:{place.line}"))


@Reprise.command("delete checkpoint", gdb.COMMAND_RUNNING)
def _(text: str) -> None:
    """Forget a checkpoint.\nUsage: delete checkpoint N"""
    print(Reprise.ask("delete checkpoint", Reprise.number(text, "a checkpoint")))


@Reprise.command("restart", gdb.COMMAND_RUNNING)
def _(text: str) -> None:
    """Go to a checkpoint.\nUsage: restart N"""
    gdb.execute(f"run c{Reprise.number(text, 'a checkpoint')}")


@Reprise.command("seek-ticks", gdb.COMMAND_RUNNING)
def _(text: str) -> None:
    """Go to where the current thread has run N instructions.\nUsage: seek-ticks N"""
    ticks = Reprise.number(text, "a tick")
    Reprise.ask("select")
    gdb.execute(f"run t{ticks}")


@Reprise.command("seek", gdb.COMMAND_RUNNING)
def _(text: str) -> None:
    """Go to a moment of any process, as `when-moment` or `reprise ask` names it.\nUsage: seek MOMENT"""
    if not text:
        raise gdb.GdbError("Argument required (a moment).")
    Reprise.ask("check-moment", text)
    gdb.execute(f"run m{text}")


@Reprise.command("seek-writer", gdb.COMMAND_RUNNING)
def _(text: str) -> None:
    """Go to the other process whose write to shared memory a watchpoint or `last` has just found."""
    Reprise.ask("check-writer")
    gdb.execute("run writer")


@Reprise.command("last", gdb.COMMAND_RUNNING, gdb.COMPLETE_EXPRESSION)
def _(text: str) -> None:
    """Go back to where a value last changed, ignoring breakpoints.\nUsage: last EXPRESSION"""
    if not text:
        raise gdb.GdbError("Argument required (an expression).")
    address, size, mask, read = Reprise.locate(text)
    Reprise.ask("last", address, size, mask)

    def show() -> str:
        try:
            return str(read())
        except gdb.MemoryError:
            return "unmapped memory"

    after = show()
    gdb.execute("continue" if gdb.parameter("exec-direction") == "reverse" else "reverse-continue")
    Reprise.refresh_watchpoints()
    if Reprise.ask("last-outcome") == "found":
        print(f"{text} is about to change from {show()} to {after}")


# Without XML, gdb cannot be told to read a library from elsewhere, so it must fetch every one.
if "--without-expat" in gdb.execute("show configuration", to_string=True):
    gdb.execute("set sysroot target:")
gdb.events.inferior_call.connect(Reprise.note_call)
gdb.events.before_prompt.connect(Reprise.forget_calls)
gdb.events.before_prompt.connect(Reprise.forget_lines)
gdb.events.stop.connect(Reprise.forget_lines)
gdb.events.stop.connect(Reprise.tell_catchpoints)
gdb.events.stop.connect(Reprise.note_stop)
gdb.events.new_objfile.connect(Reprise.revive_breakpoints)
gdb.events.breakpoint_created.connect(Reprise.note_breakpoint)
gdb.events.breakpoint_modified.connect(Reprise.note_breakpoint)
gdb.events.breakpoint_created.connect(Reprise.tell_catchpoints)
gdb.events.breakpoint_modified.connect(Reprise.tell_catchpoints)
gdb.events.breakpoint_deleted.connect(lambda point: Reprise.tell_catchpoints(point, gone=point))
try:
    gdb.execute("set unwind-on-signal on")
except gdb.error:
    gdb.execute("set unwindonsignal on")

# A .gdbinit may have chosen these for live programs. Some cannot be changed once gdb has connected.
for _setting in ("set non-stop off", "maintenance set target-non-stop auto", "set displaced-stepping off",
                 "set remotetimeout 10000", "set args", "set cwd", "set exec-file-mismatch off"):
    try:
        gdb.execute(_setting, to_string=True)
    except gdb.error:
        pass
del _setting
