"""What trace ids, triggers and a profile server cost, and what that server gets."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness import Bench, Peers, Row, between, running, start, under
from profilers import Command, output_of
from redis_load import await_redis
from topics.idle import descendants, proportional_kb

STAND_IN = Path(__file__).resolve().parents[2] / "tests/e2e/lib/profile_server.py"

Workload = Callable[[Bench, Path, list[str]], AbstractContextManager[int]]


def peers(bench: Bench) -> Peers:
    return {}


@contextmanager
def stand_in(folder: Path) -> Iterator[str]:
    port = folder / "port"
    with running(["env", "-C", str(folder), sys.executable, "-BI", str(STAND_IN)],
                 signal.SIGTERM):
        deadline = time.monotonic() + 30
        while not (port.exists() and port.read_text()) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port.read_text().strip()}"


@contextmanager
def recorded(bench: Bench, folder: Path, options: list[str], command: Command) -> Iterator[int]:
    """Gives the pid of the collector, which does all of this work."""
    with start(bench.whole_tree(["env", f"TMPDIR={folder}", "no_proxy=127.0.0.1", *bench.program(
            "bin/flyrec", "record", "-o", folder / "out.jfr", *options, "--", *command)])) as root:
        time.sleep(1)
        pids = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in descendants(root.pid)}
        try:
            yield pids["flyrec-collect"]
        finally:
            os.kill(pids["flyrec"], signal.SIGTERM)


@contextmanager
def redis(bench: Bench, folder: Path, options: list[str]) -> Iterator[int]:
    path = str(folder / "socket")
    with recorded(bench, folder, options, ["/usr/bin/redis-server", "--port", "0", "--save", "",
                                           "--unixsocket", path]) as collector:
        await_redis(path)
        with running(["redis-benchmark", "-s", path, "-q", "-l", "-P", "16", "-r", "10000",
                      "-t", "set,get,incr,sadd,hset,zadd", "-n", "200000"], signal.SIGTERM):
            yield collector


def novelty(bench: Bench, folder: Path, options: list[str]) -> AbstractContextManager[int]:
    return recorded(bench, folder, options, bench.program("bench/spans", "forever"))


def watching_seconds(collector: int) -> float:
    """Of the two threads that do this work. The third's is the same, and varies by more."""
    return sum(int((task / "schedstat").read_text().split()[0]) / 1e9
               for task in Path(f"/proc/{collector}/task").iterdir()
               if task.name == str(collector) or (task / "comm").read_text() == "flyrec-push\n")


def percent_of_core(bench: Bench, workload: Workload, folder: Path, options: list[str]) -> float:
    """Over whole intervals, after the first request has loaded libcurl."""
    with workload(bench, folder, options) as collector:
        time.sleep(bench.size(12))
        before, seconds = watching_seconds(collector), bench.size(30, 10)
        time.sleep(seconds)
        return (watching_seconds(collector) - before) / seconds * 100


def recorded_ns(bench: Bench, file: Path) -> int:
    lines = output_of(bench.program("bin/flyrec", "convert", "--to", "ndjson", "--events",
                                    "jdk.CPUTimeSample", file)).splitlines()
    return sum(json.loads(line)["samplingPeriod"] for line in lines)


def pushing(bench: Bench, title: str, workload: Workload, is_target: bool) -> Iterator[Row]:
    def new_folder() -> Path:
        return Path(tempfile.mkdtemp(dir=bench.folder))

    plain = percent_of_core(bench, workload, new_folder(), [])
    for option in ["--pyroscope", "--otlp"] if is_target else ["--pyroscope"]:
        folder = new_folder()
        with stand_in(folder) as url:
            percent = percent_of_core(bench, workload, folder, [option, url])
        samples = [line.split("\t") for line in (folder / "samples").read_text().splitlines()]
        arrived_ns = sum(int(each[2]) for each in samples if each[1] == "cpu")
        sizes = [json.loads(line)["bytes"] for line in (folder / "requests").open()]
        seconds = 1 + bench.size(12) + bench.size(30, 10)
        yield Row(f"{title}, added by {option}, % of a core", {"flyrec": percent - plain},
                  under(0.1) if is_target else None)
        yield Row("  CPU time that arrived, % of the recording's",
                  {"flyrec": 100 * arrived_ns / recorded_ns(bench, folder / "out.jfr")},
                  between(100, 100))
        yield Row("  sent, MB a day", {"flyrec": sum(sizes) / seconds * 86400 / 1e6})
    if is_target:
        triggers = ["--dump-on", "jdk.FileWrite>1s", "--dump-on", "rss>8G"]
        yield Row(f"{title}, added by two triggers, % of a core",
                  {"flyrec": percent_of_core(bench, workload, new_folder(), triggers) - plain})


def outage(bench: Bench) -> Iterator[Row]:
    """A port that is bound, but does not listen, refuses each connection."""
    folder, queue = Path(tempfile.mkdtemp(dir=bench.folder)), bench.size(6)
    memory, disk = [], []
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        options = ["--otlp", f"http://127.0.0.1:{dead.getsockname()[1]}", "--push-interval", "1s",
                   "--push-queue", f"{queue}s", "--maxage", f"{queue}s"]
        with novelty(bench, folder, options) as collector:
            for _ in range(10 * queue):
                time.sleep(1)
                memory.append(proportional_kb(collector))
                sizes = subprocess.run(["du", "-sk", folder], capture_output=True, check=False)
                disk.append(int(sizes.stdout.split()[0]))
    for name, sizes_kb in ("memory", memory), ("disk", disk):
        yield Row(f"Server down for ten queues, {name}, end to start",
                  {"flyrec": max(sizes_kb[-3 * queue:]) / max(sizes_kb[queue:4 * queue])},
                  under(1.1))


def measure(bench: Bench) -> Iterator[Row]:
    yield Row("flyrec_context_set, ns", {"flyrec": float(output_of(bench.program("bench/spans")))},
              under(10))
    yield from pushing(bench, "Busy Redis", redis, True)
    if not bench.quick:
        yield from pushing(bench, "All samples new", novelty, False)
        yield from outage(bench)
