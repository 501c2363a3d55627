# shellcheck shell=bash
# nginx, with two workers, serves files to a client.

port=$(free_port)
cat >nginx.conf <<END
daemon off;
pid nginx.pid;
worker_processes 2;
events {}
http {
    access_log off;
    $(printf '%s_temp_path temporary;\n' client_body proxy fastcgi uwsgi scgi)
    sendfile on;
    server { listen 127.0.0.1:$port; root .; }
}
END
cat >client.py <<'END'
import hashlib, sys, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
pages = {opener.open(f"http://127.0.0.1:{sys.argv[1]}/page").read() for _ in range(100)}
assert pages == {open("page", "rb").read()}
print("served", hashlib.sha256(pages.pop()).hexdigest())
END
cat >main.sh <<'END'
head -c 100000 /dev/urandom >page
nginx -p "$PWD" -c nginx.conf -e stderr &
until test -s nginx.pid; do sleep 0.05; done
python3 client.py "$1"
kill -QUIT $!
wait
END
repeat_round_trip '^served [0-9a-f]' sh main.sh "$port"
