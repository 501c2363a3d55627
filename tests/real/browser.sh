# shellcheck shell=bash
# A headless browser renders a local page, and runs its script. Its sandbox puts the renderer in namespaces of
# its own, under a seccomp filter.

unshare --map-root-user true || skip "the sandbox needs user namespaces"
cat >page.html <<'END'
<body><script>document.body.append(`drew ${document.body.clientWidth} ${Math.random()}`)</script></body>
END
repeat_round_trip 'drew [0-9]+ 0\.' -w chromium --headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir=profile --dump-dom "file://$PWD/page.html"
