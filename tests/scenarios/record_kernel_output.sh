# shellcheck shell=bash
# Output that goes from a file or pipe straight to stdout, never passing through memory, is replayed too.

cat >copy.py <<'END'
import os
with open("data", "w") as file:
    file.write("".join(f"{word} {os.urandom(4).hex()}\n" for word in ("range", "sends", "moves")))
source = os.open("data", os.O_RDONLY)
assert os.copy_file_range(source, 1, 15) == 15 and os.sendfile(1, source, None, 15) == 15
reader, writer = os.pipe()
assert os.splice(source, writer, 15) == 15 and os.splice(reader, 1, 100) == 15
END
round_trip exit=0 python3 copy.py
expect_same data "$WORK/replay.out"
