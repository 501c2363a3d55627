"""The flight recorder and attaching, on redis-server."""

import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from typing import Callable

from footprint import memory_of, tree_of
from measure import Figure, Readings, mebibytes, milliseconds
from redis_server import RedisJob, Server, serve
from runner import RunFailed, Runner

PAUSE_TARGET_MILLISECONDS = 100


def newest_segment(runner: Runner) -> int:
    return max(int(file.name.partition("-")[2]) for file in runner.trace.glob("events-*"))


def longest_wait(server: Server, goes_on: Callable[[], bool]) -> float:
    """Makes one request after another."""
    longest = 0.0
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        while goes_on():
            started = time.perf_counter()
            connection.sendall(b"INCR counter\r\n")
            if not connection.recv(100).startswith(b":"):
                raise RunFailed("a request to redis failed")
            longest = max(longest, time.perf_counter() - started)
            time.sleep(0.0005)
    return longest


@dataclass(frozen=True)
class FlightCost:
    name: str
    job: RedisJob
    window: str

    def figures(self) -> list[Figure]:
        return [Figure("against plain recording", "flight", "plain", 1.1),
                Figure("snapshots", "snapshots", unit="")]

    def prepare(self, runner: Runner) -> None:
        RedisJob(100).run(runner, runner.recorder())

    def run_round(self, runner: Runner, index: int) -> Readings:
        readings = {}
        for key in ("flight", "plain") if index % 2 else ("plain", "flight"):
            flags = ["--keep-last", self.window] if key == "flight" else []
            recording = self.job.run(runner, runner.recorder(*flags))
            readings[key] = recording.seconds
            if key == "flight":
                readings["snapshots"] = newest_segment(runner) - 1
                runner.replay_end(recording)
        return readings


@dataclass(frozen=True)
class SnapshotPause:
    """The longest that a client waits, with 1 GiB resident."""

    name: str
    snapshots: int = 3

    def figures(self) -> list[Figure]:
        return [mebibytes("resident", "resident"),
                milliseconds("at a snapshot", "snapshot", PAUSE_TARGET_MILLISECONDS),
                milliseconds("at attach and detach", "attach")]

    def prepare(self, runner: Runner) -> None:
        RedisJob(100).run(runner, runner.recorder())

    def run_round(self, runner: Runner, index: int) -> Readings:
        with serve(runner, runner.recorder("--keep-last", "1h", "--snapshot-interval", "2s")) as server:
            resident = self._fill(server)
            last = newest_segment(runner) + self.snapshots + 1
            snapshot = longest_wait(server, lambda: newest_segment(runner) < last)
        with serve(runner, []) as server:
            self._fill(server)
            command = runner.recorder("--attach", str(server.run.pid), "--duration", "0.5")
            with subprocess.Popen(command, env=runner.environment,
                                  stderr=subprocess.PIPE, text=True) as recorder:
                attach = longest_wait(server, lambda: recorder.poll() is None)
                if recorder.returncode != 0:
                    raise RunFailed(recorder.communicate()[1])
        return {"resident": resident, "snapshot": snapshot, "attach": attach}

    @staticmethod
    def _fill(server: Server) -> int:
        server.ask("debug", "populate", "1000000", "key", "1000")
        time.sleep(0.3)  # it looks at its own memory ten times a second
        return int(server.ask("info", "memory").partition("used_memory_rss:")[2].split()[0])


@dataclass(frozen=True)
class Endurance:
    """Peaks in the second and the last fifth of a long run, which is made in the first round only."""

    name: str
    seconds: int
    window_mebibytes: int

    def figures(self) -> list[Figure]:
        return [
            mebibytes("disk, early", "early disk", self.window_mebibytes),
            mebibytes("disk, late", "late disk", self.window_mebibytes),
            mebibytes("memory, early", "early memory"),
            mebibytes("memory, late", "late memory"),
            Figure("requests, none failed", "requests", unit="M", scale=1e-6),
            Figure("snapshots", "snapshots", unit=""),
        ]

    def prepare(self, runner: Runner) -> None:
        pass

    def run_round(self, runner: Runner, index: int) -> Readings:
        if index > 0:
            return {}
        readings: Readings = {"requests": 0}
        with serve(runner, runner.recorder("--keep-last", f"{self.window_mebibytes}M")) as server:
            watcher = threading.Thread(target=self._watch, args=[runner, server.run.pid, readings],
                                       daemon=True)
            watcher.start()
            while watcher.is_alive():
                server.load(50_000)
                readings["requests"] += 100_000
        runner.replay_end(server.run)
        return {**readings, "snapshots": newest_segment(runner) - 1}

    def _watch(self, runner: Runner, recorder: int, readings: Readings) -> None:
        started = time.monotonic()
        while (fifth := int(5 * (time.monotonic() - started) / self.seconds)) < 5:
            phase = {1: "early", 4: "late"}.get(fifth, "other")
            memory = sum(map(memory_of, tree_of(recorder)))
            for key, value in ("disk", runner.trace_bytes()), ("memory", memory):
                readings[f"{phase} {key}"] = max(readings.get(f"{phase} {key}", 0), value)
            time.sleep(0.1)
