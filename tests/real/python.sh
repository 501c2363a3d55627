# shellcheck shell=bash
# multiprocessing, asyncio and numpy.

cat >main.py <<'END'
import asyncio, multiprocessing, numpy
def work(size):
    matrix = numpy.random.default_rng().random((size, size))
    return float((matrix @ matrix).sum())
async def echo(text):
    async def serve(reader, writer):
        writer.write(await reader.readline())
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(text.encode() + b"\n")
        return await reader.readline()
with multiprocessing.Pool(3) as pool:
    sums = pool.map(work, range(100, 106))
print("echo", asyncio.run(echo(str(sums))).decode())
END
repeat_round_trip '^echo .[0-9]' python3 main.py
