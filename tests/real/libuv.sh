# shellcheck shell=bash
# node's libuv does file work, and changes its epoll set, through io_uring.

cat >files.js <<'END'
const fs = require("fs/promises"), crypto = require("crypto");
Promise.all([...Array(20).keys()].map(async (index) => {
    await fs.writeFile(`file${index}`, crypto.randomBytes(50000));
    await fs.rename(`file${index}`, `moved${index}`);
    return (await fs.readFile(`moved${index}`)).readUInt32LE((await fs.stat(`moved${index}`)).size - 4);
})).then((values) => console.log("sum", values.reduce((a, b) => a + b)));
END
export UV_USE_IO_URING=1
strace -f -o calls -e trace=io_uring_enter node files.js >/dev/null
grep -q io_uring_enter calls || skip "this libuv does not use io_uring"
repeat_round_trip '^sum [0-9]+$' node files.js
run dump "$REPRISE" dump "$TRACE"
expect_line dump 'syscall io_uring_enter = [0-9]'
