"""What being recorded costs in CPU time and memory."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from harness import (PLAIN, Bench, Peers, Round, Row, Target, Wrap, added, added_percent, at_once,
                     defaults_apart, median_row, rotated, under)
from profilers import Command, output_of
from redis_load import redis_cpu_seconds

DEMO = Path(__file__).resolve().parents[2] / "scripts/demo.sql"

SHELL_LOOP = """
declare -A seen
for ((i = 0; i < $1; i++)); do
    word=item$((i * 7919 % 1009))
    seen[${word#item}]=${word^^}
done
"""

TEMPLATES = """
template <int N> struct Mix {
    static long of(const long *values, int count) {
        long sum = N;
        for (int i = 0; i < count; i++)
            sum += values[i] % (N + 3) ? values[i] * N : sum / (N + 7);
        return sum;
    }
};
"""


def peers(bench: Bench) -> Peers:
    return bench.profiler_obstacles


def sqlite(bench: Bench, size: int) -> Command:
    script = bench.folder / "orders.sql"
    script.write_text(DEMO.read_text().replace("1000000", str(size)))
    return ["/usr/bin/sqlite3", ":memory:", f".read '{script}'"]


def cc1plus(bench: Bench, size: int) -> Command:
    source = bench.folder / "mixes.cpp"
    source.write_text(TEMPLATES + "".join(f"template struct Mix<{n}>;\n" for n in range(size)))
    return [output_of(["g++", "-print-prog-name=cc1plus"]).strip(), "-quiet", "-O2", str(source),
            "-o", "/dev/null"]


# Each with the size that makes it run for a few seconds.
PROGRAMS: dict[str, tuple[Callable[[Bench, int], Command], int]] = {
    "sqlite3": (sqlite, 1_500_000),
    "shared_ptrs": (lambda bench, size: bench.program("bench/shared_ptrs", size), 100_000),
    "getc_loop": (lambda bench, size: bench.program("bench/getc_loop", size), 1000),
    "bash": (lambda _, size: ["bash", "-c", SHELL_LOOP, "bash", str(size)], 500_000),
    "cc1plus": (cc1plus, 800),
}
REDIS_REQUESTS = 250_000


def run(bench: Bench, program: str, wraps: Mapping[str, Wrap]) -> Round:
    if program == "redis":
        return redis_cpu_seconds(bench, wraps, bench.size(REDIS_REQUESTS, REDIS_REQUESTS // 8))
    make_command, size = PROGRAMS[program]
    return at_once(bench, wraps, make_command(bench, bench.size(size, size // 8)))


def target(figures: dict[str, float]) -> Target:
    if "gperftools" not in figures:
        return under(1)
    return Target("< 1, gperftools", min(1.0, figures["gperftools"]).__gt__)


def added_cpu(bench: Bench) -> Iterator[Row]:
    orders = list(rotated(bench.wraps_and_defaults, bench.size(7, 5)))
    fixed = median_row("", [added(at_once(bench, wraps, ["true"])) for wraps in orders]).figures
    for program in bench.programs or [*PROGRAMS, "redis"]:
        rounds = [run(bench, program, wraps) for wraps in orders]
        steady = [{name: seconds - fixed.get(name, 0) for name, seconds in each.items()}
                  for each in rounds]
        title = f"Added CPU at 10 ms, {program}, {rounds[0][PLAIN]:.1f} s, %"
        yield from defaults_apart(median_row(title, map(added_percent, rounds)).against(target))
        yield from defaults_apart(median_row("  less what recording `true` costs, %",
                                             map(added_percent, steady)))


def measure(bench: Bench) -> Iterator[Row]:
    for unknown in set(bench.programs) - {*PROGRAMS, "redis"}:
        raise SystemExit(f"no program '{unknown}'; there are: {', '.join(PROGRAMS)}, redis")
    yield from added_cpu(bench)
    if bench.quick or bench.programs:
        return

    resident = bench.program("bench/resident")
    plain_kb = int(output_of(resident))
    yield Row("Added resident memory in the host, 8 threads, MB",
              bench.each(lambda each: (int(output_of(each.wrap(resident))) - plain_kb) / 1024),
              under(6))
