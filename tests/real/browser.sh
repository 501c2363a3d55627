# shellcheck shell=bash
# A headless browser renders a local page, and runs its script. Its sandbox would put the renderer in a pid
# namespace, where it would run unrecorded.

cat >page.html <<'END'
<body><script>document.body.append(`drew ${document.body.clientWidth} ${Math.random()}`)</script></body>
END
repeat_round_trip 'drew [0-9]+ 0\.' -w chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir=profile --dump-dom "file://$PWD/page.html"
