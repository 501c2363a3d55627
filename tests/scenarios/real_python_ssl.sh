# shellcheck shell=bash
# A TLS exchange between two threads over loopback. OpenSSL picks its code by cpuid, and keeps tables in
# among its instructions.

run keys openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 \
    -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem
expect_outcome keys exit=0

cat >exchange.py <<'END'
import hashlib, socket, ssl, threading

def serve():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    with context.wrap_socket(listener.accept()[0], server_side=True) as peer:
        peer.sendall(hashlib.sha256(peer.recv(32)).digest())

listener = socket.socket()
listener.bind(("127.0.0.1", 0))
listener.listen()
server = threading.Thread(target=serve)
server.start()

secret = ssl.RAND_bytes(32)
connection = socket.socket()
connection.connect(listener.getsockname())
context = ssl.create_default_context(cafile="certificate.pem")
with context.wrap_socket(connection, server_hostname="localhost") as peer:
    peer.sendall(secret)
    assert peer.recv(32) == hashlib.sha256(secret).digest()
    print(peer.version(), peer.cipher()[0], secret.hex())
server.join()
END

round_trip exit=0 python3 exchange.py
expect_line record '^TLSv1\.[23] [A-Z0-9_-]+ [0-9a-f]{64}$'
