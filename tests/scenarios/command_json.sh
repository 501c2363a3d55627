# shellcheck shell=bash
# ps, dump and traceinfo describe one recording in JSON, and agree with each other and with the text.

cat >program.py <<'END'
import os, signal, threading, time
print(os.getpid())
signal.signal(signal.SIGUSR1, lambda *_: None)
sleeper = threading.Thread(target=time.sleep, args=(0.1,))
sleeper.start()
sleeper.join()
os.kill(os.getpid(), signal.SIGUSR1)
os.access("/no/such/file", os.F_OK)
if os.fork() == 0:
    os._exit(5)
os.wait()
os.system("kill -TERM $$")
threading.Thread(target=time.sleep, args=(1000,), daemon=True).start()
raise SystemExit(6)
END
before=$(date -u +%FT%TZ)
record python3 -IS program.py
expect_outcome record exit=6
read -r pid <"$WORK/record.out"

run ps "$REPRISE" ps --json "$TRACE"
expect_json ps "$pid" "$(realpath /usr/bin/python3)" <<'END'
pid = int(arguments[0])
assert {"tid": pid, "name": "python3"} in data[0].pop("threads"), data
assert data[0] == {"pid": pid, "ppid": None, "exit": 6, "command": ["python3", "-IS", "program.py"],
                   "executable": arguments[1], "name": "python3"}, data
assert [(entry["ppid"], entry["exit"]) for entry in data[1:]] == [(pid, 5), (pid, -15)], data
assert data[1]["command"] is None and data[2]["command"][-1] == "kill -TERM $$", data
END

run text "$REPRISE" dump "$TRACE"
run dump "$REPRISE" dump --json "$TRACE"
expect_json dump "$WORK/text.out" <<'END'
lines = [line.split() for line in open(arguments[0])]
assert [[str(event[key]) for key in ("event", "pid", "tid", "stop")] for event in data] == \
    [[line[0], line[2], line[4], line[5]] for line in lines]
assert any((event.get("syscall"), event.get("result"), event.get("error")) == ("access", -2, "ENOENT")
           for event in data)
assert any(event.get("signals") == ["SIGUSR1"] for event in data)
assert [event["exit"] for event in data if "exit" in event] == [5, -15, 6]
END
run range "$REPRISE" dump --json "$TRACE" 7-9
expect_json range <<<'assert [event["event"] for event in data] == [7, 8, 9], data'
run range "$REPRISE" dump --json "$TRACE" 999999999
expect_json range <<<'assert data == []'

run info "$REPRISE" traceinfo "$TRACE"
expect_outcome info exit=0
expect_json info "$TRACE" "$(wc -l <"$WORK/text.out")" "$before" "$(date -u +%FT%TZ)" <<'END'
import filecmp, os
trace, events, before, after = arguments
assert (data["state"], data["exit"], data["processes"], data["threads"]) == ("complete", 6, 3, 5), data
assert data["events"] == int(events) > data["syscalls"] > data["signals"] > 0, data
assert before <= data["start_time"] <= after and data["duration_ms"] > 0, data
assert data["bytes"]["events"] == os.path.getsize(trace + "/events"), data
program = next(file for file in data["files"] if file["path"] == data["executable"])
assert filecmp.cmp(program["path"], trace + "/" + program["copy"], shallow=False), program
cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in open("/proc/cpuinfo"))}
assert [str(data["cpu"][key]) for key in ("vendor", "name", "family", "model")] == \
    [cpu[key] for key in ("vendor_id", "model name", "cpu family", "model")], data["cpu"]
END

# The viewer needs these fields, and slices that do not overlap within a thread.
run timeline "$REPRISE" dump --perfetto "$TRACE"
expect_outcome timeline exit=0
expect_json timeline "$pid" "$(grep -c ' syscall ' "$WORK/text.out")" <<'END'
pid, ends = int(arguments[0]), {}
for entry in sorted(data, key=lambda entry: entry["ts"]):
    assert entry["ph"] in "XiM" and entry["name"] and entry["pid"] > 0, entry
    if entry["ph"] != "M":
        assert entry["ts"] >= ends.get(entry["tid"], 0) and entry.get("dur", 1) > 0, entry
        ends[entry["tid"]] = entry["ts"] + entry.get("dur", 0)
def named(name):
    return [entry for entry in data if entry["name"] == name]
names = {entry["pid"]: entry["args"]["name"] for entry in named("process_name")}
assert list(names.values())[:2] == ["python3 -IS program.py"] * 2 and len(names) == 3, names
assert list(names.values())[2].endswith("kill -TERM $$"), names
assert sum("result" in entry["args"] for entry in data) == int(arguments[1])
sleep = named("clock_nanosleep")[0]
assert sleep["pid"] == pid != sleep["tid"] and sleep["args"]["result"] == 0, sleep
assert [entry["pid"] for entry in named("SIGUSR1")] == [pid]
assert [entry["args"]["exit"] for entry in named("process exit")] == [5, -15, 6]
assert [len(named(name)) for name in ("exec", "process start", "thread start")] == [2, 2, 2]
assert named("thread exit")[0]["tid"] == sleep["tid"]
END

run both "$REPRISE" dump --json --perfetto "$TRACE"
expect_complaint both exit=2

# What there is of a trace that was cut short is still a whole document.
truncate -s -1 "$TRACE/events"
for format in --json --perfetto; do
    run cut "$REPRISE" dump "$format" "$TRACE"
    expect_complaint cut exit=65
    expect_json cut <<<'assert isinstance(data, list)'
done
