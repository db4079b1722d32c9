"""How many stacks reach the root, in Debian's own programs."""

import os
import random
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import SQLITE, Bench, Peers, Row, at_least, finish, start, under
from profilers import Command, Profiler, output_of

PERIOD_MS = 4

PYTHON_WORK = """
import json, re, sys, time, zlib
while time.thread_time() * 1000 < int(sys.argv[1]):
    text = json.dumps([{"id": i, "name": str(i * i)} for i in range(5000)])
    zlib.compress(" ".join(sorted(re.findall(r"[0-9]+", text))).encode())
"""

MATRIX_WORK = """
import numpy, sys, time
matrix = numpy.random.rand(600, 600)
while time.process_time() * 1000 < int(sys.argv[1]):
    matrix @ matrix
"""

SOURCE = Path(__file__).resolve().parents[1] / "programs/shared_ptrs.cpp"
QUERY = "select md5(g::text) from generate_series(1, {}) g order by 1 limit 1"


def complete_percent(profiler: Profiler) -> float:
    verdicts = [sample.reaches_root for sample in profiler.samples()]
    return 100 * sum(verdicts) / max(1, len(verdicts))


def of_command(bench: Bench, command: Command) -> dict[str, float]:
    def run(profiler: Profiler) -> float:
        finish(start(profiler.wrap(command, PERIOD_MS)))
        return complete_percent(profiler)

    # A signal of gperftools' timer kills the program after an exec.
    return {each.name: run(each) for each in bench.profilers
            if each.name != "gperftools" or "sh" not in command}


def of_redis(bench: Bench, profiler: Profiler) -> float:
    socket = str(bench.folder / "redis.socket")
    server = start(profiler.wrap(
        ["/usr/bin/redis-server", "--port", "0", "--unixsocket", socket, "--save", ""], PERIOD_MS))
    try:
        deadline = time.monotonic() + 30
        while subprocess.run(["redis-cli", "-s", socket, "ping"], capture_output=True).returncode:
            if time.monotonic() > deadline:
                raise TimeoutError("redis-server did not start")
            time.sleep(0.02)
        output_of(["redis-benchmark", "-s", socket, "-q", "-P", "16", "-r", "100000",
                   "-n", str(bench.size(600_000)), "-t", "set,get,lpush,zadd"])
        output_of(["redis-cli", "-s", socket, "shutdown"])
        finish(server)
    finally:
        server.terminate()
    return complete_percent(profiler)


def postgres(bench: Bench) -> Command:
    """One backend without a server. It refuses to be root, so root gets another name."""
    folder = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = [] if os.geteuid() else ["unshare", "--map-user=1000"]
    data = str(bench.folder / "data")
    output_of([*user, str(folder / "initdb"), "--no-sync", "--locale", "C", data])
    return [*user, "sh", "-c", 'exec "$1" --single -D "$2" postgres <<END\n$3\nEND', "sh",
            str(folder / "postgres"), data, QUERY.format(bench.size(1_500_000))]


def rustc(bench: Bench) -> Command:
    source = bench.folder / "sums.rs"
    source.write_text("".join(f"pub fn sum{n}(v: &[u64]) -> u64 {{ v.iter().map(|x| x % {n + 2})"
                              ".sum() }\n" for n in range(bench.size(2000))))
    return ["/usr/bin/rustc", "--crate-type=lib", "--emit=metadata", "-o", f"{source}.out",
            str(source)]


def x264(bench: Bench) -> Command:
    width, height, frames = 640, 360, bench.size(100)
    noise = random.Random(1)
    scene = bytes((x * x // 50 + y * 3 + noise.randrange(12)) % 256
                  for y in range(height + frames + 2) for x in range(width))
    video = bench.folder / "scene.yuv"
    video.write_bytes(b"".join(scene[n * (width + 2):][:width * height]
                               + scene[n * 3:][:width * height // 2] for n in range(frames)))
    return ["x264", "--quiet", "--input-res", f"{width}x{height}", "-o", "/dev/null", str(video)]


def openssl(algorithms: str) -> Command:
    return ["/usr/bin/openssl", "speed", "-seconds", "1", "-bytes", "16384", *algorithms.split()]


def guesses(bench: Bench) -> Iterator[Row]:
    report = output_of(bench.program("tests/unit/unwind_guess_x86_64_test"))
    for name, *counts in re.findall(r"guesses in (\S+): (\d+) right, (\d+) cut, (\d+)", report):
        right, cut, wrong = map(int, counts)
        for outcome, count in ("cut", cut), ("wrong", wrong):
            yield Row(f"With a function's entry hidden, {name}: {outcome}, %",
                      {"flyrec": 100 * count / (right + cut + wrong)})


def through_library(bench: Bench) -> Iterator[Row]:
    command = bench.program("bench/through_library", bench.build / "bench/libbench_passing.so")
    own, loaded = map(float, output_of(command).split())
    yield Row("An event with a stack, ns", {"flyrec": own})
    yield Row("  through a library from dlopen, times that", {"flyrec": loaded / own}, under(2))


def peers(bench: Bench) -> Peers:
    return bench.profiler_obstacles


def measure(bench: Bench) -> Iterator[Row]:
    text = bench.folder / "numbers"
    numbers = random.Random(1).choices(range(100_000), k=bench.size(2_000_000))
    text.write_text(" ".join(map(str, numbers)))
    commands = {
        "sqlite3": SQLITE,
        "zstd": ["/usr/bin/zstd", "-T2", "-15", "-c", str(text)],
        "python3": ["/usr/bin/python3", "-c", PYTHON_WORK, str(bench.size(3000))],
        "OpenSSL's ciphers": openssl("-evp aes-128-gcm aes-256-cbc camellia-128-cbc"),
        "OpenSSL's digests": openssl("-evp sha3-256 sha256 sha512"),
        "OpenSSL's public keys": openssl("rsa2048 ecdsap256"),
        "rustc": rustc(bench),
        "clang": ["clang++", "-O2", "-c", "-include", "regex", "-o", "/dev/null", str(SOURCE)],
        "PostgreSQL": postgres(bench),
    }
    title, target = "Stacks that reach the root, {}, %", at_least(99.5)
    for name, command in commands.items():
        yield Row(title.format(name), of_command(bench, command), target)
    yield Row(title.format("redis-server"), bench.each(lambda each: of_redis(bench, each)), target)
    yield Row(title.format("x264"), of_command(bench, x264(bench)), at_least(95))
    matrices = ["/usr/bin/python3", "-c", MATRIX_WORK, str(bench.size(2000))]
    yield Row(title.format("numpy"), of_command(bench, matrices), at_least(95))
    yield from guesses(bench)
    yield from through_library(bench)
