"""Processes that are recorded from outside, beside perf on the same run."""

import math
import os
import re
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import (PLAIN, Bench, Peers, Round, Row, Wrap, added_percent, at_least,
                     at_once, between, cpu_ms, finish, median_row, rotated, running, start, under)
from profilers import Command, Flyrec, Perf, Profiler, output_of
from redis_load import await_redis, redis_cpu_seconds

GO_ROOT = re.compile(r"runtime\.(goexit|mstart|rt0_go|mcall|morestack)")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
SOURCE = Path(__file__).resolve().parents[1] / "programs/words.cpp"

GO_FUNCTION = """
func f{n}(v []int, m map[string]int) (sum int) {{
    for i, x := range v {{
        if x%{n} == 1 {{ sum += m[fmt.Sprint(i, x)] }} else {{ v = append(v, sum*i) }}
    }}
    return
}}
"""


def flyrec_of(bench: Bench) -> Flyrec:
    return Flyrec(bench.folder, bench.build)


def profilers_of(bench: Bench) -> list[Profiler]:
    return [each for each in bench.profilers if each.name != "gperftools"]


def attach_command(profiler: Profiler, *options: str) -> Command:
    """It lacks only the pid."""
    if isinstance(profiler, Flyrec):
        return [str(profiler.build / "bin/flyrec"), "attach", "-o", str(profiler.file),
                "--duration", "0", "--cpu", "10ms", "--wall", "off", *options]
    return [*profiler.wrap([])[:-1], "--pid"]


@contextmanager
def attached(commands: list[Command], pid: int) -> Iterator[None]:
    with ExitStack() as stack:
        for command in commands:
            stack.enter_context(running([*command, str(pid)]))
        time.sleep(1.5)  # perf does not say when it has begun.
        yield


def rows_of_run(bench: Bench, name: str) -> Iterator[Row]:
    def whole_percent(profiler: Profiler) -> float:
        verdicts = [each.reaches_root or
                    (not each.truncated and bool(GO_ROOT.match(each.functions[-1])))
                    for each in profiler.samples() if each.functions]
        return 100 * sum(verdicts) / max(1, len(verdicts))

    profilers = profilers_of(bench)
    yield Row(f"Whole stacks, {name}, %", {each.name: whole_percent(each) for each in profilers},
              at_least(99))
    sizes = Row("  the file, kB", {each.name: each.file.stat().st_size / 1e3 for each in profilers})
    yield sizes.against(lambda all: under(round(all["perf"] / 50))) if profilers[1:] else sizes


@contextmanager
def redis(socket: str, user: Command) -> Iterator[int]:
    with running([*user, "/usr/bin/redis-server", "--port", "0", "--unixsocket", socket,
                  "--save", ""]) as pid:
        await_redis(socket)
        yield pid


def load_redis(bench: Bench, socket: str) -> None:
    output_of(["redis-benchmark", "-s", socket, "-q", "-P", "8", "-r", "100000",
               "-n", str(bench.size(3_000_000)), "-t", "set,get,lpush,zadd"])


def used_ms(pid: int) -> float:
    return sum(int(file.read_text().split()[0])
               for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def of_redis(bench: Bench, who: str, user: Command) -> Row:
    """A user's perf would leave out the system time, so only root's is shown."""
    profilers = profilers_of(bench)[:1 if user or os.geteuid() else None]

    def accounted_percent(profiler: Profiler) -> float:
        socket = str(bench.folder / "redis.socket")
        profiler.file.unlink(missing_ok=True)
        with redis(socket, user) as pid, attached([[*user, *attach_command(profiler)]], pid):
            before = used_ms(pid)
            load_redis(bench, socket)
            used = used_ms(pid) - before
        return 100 * cpu_ms(profiler.samples()) / used

    return Row(f"CPU time accounted for, Redis, {who}, %",
               {each.name: accounted_percent(each) for each in profilers},
               between(97, 102))


def record_postgres(bench: Bench) -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = [] if os.geteuid() else NOBODY
    data, client = str(bench.folder / "data"), ["-h", str(bench.folder), "-U", "bench"]
    output_of([*user, str(programs / "initdb"), "--no-sync", "-U", "bench", "--locale", "C", data])
    with running([*user, str(programs / "postgres"), "-D", data, "-k", str(bench.folder), "-F",
                  "-h", ""]) as pid:
        deadline = time.monotonic() + 30
        while subprocess.run([programs / "pg_isready", "-q", *client]).returncode:
            if time.monotonic() > deadline:
                raise TimeoutError("postgres did not start")
            time.sleep(0.05)
        pgbench = [str(programs / "pgbench"), *client]
        output_of([*pgbench, "--initialize", "postgres"])
        with attached([attach_command(each, "--children") for each in profilers_of(bench)], pid):
            output_of([*pgbench, "--client=2", f"--time={bench.size(30)}", "postgres"])


def go_compiler(bench: Bench, *options: str) -> Command:
    source = bench.folder / "many.go"
    source.write_text('package many\nimport "fmt"\n' + "".join(
        GO_FUNCTION.format(n=n + 2) for n in range(bench.size(8000))))
    folder = output_of(["go", "env", "GOTOOLDIR"]).strip()
    return [f"{folder}/compile", "-p", "many", "-o", f"{source}.o", *options, str(source)]


def against_pprof(bench: Bench) -> Iterator[Row]:
    """Both watch the same run. pprof charges time in the kernel to the Go function below it."""
    flyrec, profile = flyrec_of(bench), bench.folder / "cpu.pprof"
    finish(start(flyrec.wrap(go_compiler(bench, "-cpuprofile", str(profile)))))
    ours = Counter(next((frame.partition("!")[2] for frame in each.stack.split(";")
                         if frame.startswith("compile!")), "")
                   for each in flyrec.events() if each.kind == "jdk.CPUTimeSample")
    listing = output_of(["go", "tool", "pprof", "-top", "-sample_index=samples",
                         "-nodefraction=0", str(profile)])
    theirs = Counter({name: int(count) for count, name
                      in re.findall(r"^ *(\d+) .*% +(\S+)(?: \(\S+\))?$", listing, re.M)})
    scale = ours.total() / theirs.total()
    top = theirs.most_common(10)
    yield Row("Go's compiler: of pprof's ten hottest, among our ten",
              {"flyrec": len(dict(top).keys() & dict(ours.most_common(10)))})
    yield Row("  their largest difference, in standard errors",
              {"flyrec": max(abs(ours[name] - count * scale) / math.sqrt(ours[name] + count * scale)
                             for name, count in top)}, under(3))


def first_sample_ms(bench: Bench, busy: Command) -> Round:
    flyrec = flyrec_of(bench)
    with running(busy) as pid:
        began_us = time.time() * 1e6
        output_of([*attach_command(flyrec, "--duration", "300ms"), str(pid)])
    return {"flyrec": (min(each.time_us for each in flyrec.events()
                           if each.kind == "jdk.CPUTimeSample") - began_us) / 1000}


def attaching(profiler: Profiler, *options: str) -> Wrap:
    """The profiler ends with the command, and the subreaper counts both."""
    attach = shlex.join(attach_command(profiler, *options))
    return lambda command: ["sh", "-c", f'{attach} $$ & exec "$@"', "sh", *command]


def added_cpu(bench: Bench, static: Command) -> Iterator[Row]:
    target = under(2)
    plain = {PLAIN: bench.wraps[PLAIN]}
    rounds, requests = bench.size(3), bench.size(1_000_000, quick=600_000)
    recorded = {**plain, **{each.name: each.wrap for each in profilers_of(bench)}}
    yield median_row("Added CPU, a static C++ program under record, %",
                     (added_percent(at_once(bench, order, static))
                      for order in rotated(recorded, rounds)), target)
    perf = {each.name: attaching(each) for each in profilers_of(bench) if isinstance(each, Perf)}
    ways: dict[str, Command] = {"": [], " with wall-clock samples": ["--wall", "20ms"],
                                " by ptrace": ["--engine", "ptrace"]}
    for title, options in ways.items():
        wraps = {**plain, "flyrec": attaching(flyrec_of(bench), *options),
                 **({} if title else perf)}
        yield median_row(f"Added CPU, attached to Redis{title}, %",
                         (added_percent(redis_cpu_seconds(bench, order, requests))
                          for order in rotated(wraps, rounds)), None if title else target)


def peers(bench: Bench) -> Peers:
    return {"perf": bench.profiler_obstacles["perf"]}


def measure(bench: Bench) -> Iterator[Row]:
    bench.folder.chmod(0o777)
    program = str(bench.folder / "static")
    output_of(["c++", "-O2", "-static", "-pthread", "-o", program, str(SOURCE)])
    static = [program, str(bench.size(30_000, quick=15_000))]
    if not os.geteuid():
        yield of_redis(bench, "as a user", NOBODY)
    yield of_redis(bench, "as a user" if os.geteuid() else "as root", [])
    yield from rows_of_run(bench, "a running Redis")
    record_postgres(bench)
    yield from rows_of_run(bench, "a running PostgreSQL")
    for name, command in ("a static C++ program", static), ("Go's compiler", go_compiler(bench)):
        for each in profilers_of(bench):
            finish(start(each.wrap(command)))
        yield from rows_of_run(bench, name)
    yield from against_pprof(bench)
    busy = bench.program("tests/programs/spin", 60_000)
    yield median_row("From attach to the first sample, ms",
                     (first_sample_ms(bench, busy) for _ in range(bench.size(7))), under(100))
    yield from added_cpu(bench, static)
