"""What every topic uses: rows of results, and ways to measure a command."""

import math
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from profilers import Command, Flyrec, Gperftools, Perf, Profiler, Sample

T = TypeVar("T")

Peers = dict[str, str | None]  # A topic's columns, each with the reason why it cannot run.
Round = dict[str, float]  # One figure of each profiler, and perhaps of the plain run.
Wrap = Callable[[Command], Command]

PLAIN = "plain"
DEFAULTS = "defaults"

SQLITE = ["/usr/bin/sqlite3", ":memory:",
          f".read '{Path(__file__).resolve().parent.parent}/scripts/demo.sql'"]


@dataclass(frozen=True)
class Target:
    text: str
    is_met: Callable[[float], bool]


def under(limit: float) -> Target:
    return Target(f"< {limit:g}", lambda figure: figure < limit)


def at_least(limit: float) -> Target:
    return Target(f">= {limit:g}", lambda figure: figure >= limit)


def between(low: float, high: float) -> Target:
    return Target(f"{low:g}-{high:g}", lambda figure: low <= figure <= high)


@dataclass(frozen=True)
class Row:
    title: str  # With the unit.
    figures: dict[str, float]  # Of flyrec and each peer, by name.
    target: Target | None = None
    errors: dict[str, float] = field(default_factory=dict)  # Standard errors of the figures.

    def against(self, target_for: Callable[[Round], Target]) -> "Row":
        """With a target that depends on the peers' figures."""
        return replace(self, target=target_for(self.figures))


def by_name(rounds: Iterable[Round]) -> dict[str, list[float]]:
    columns: dict[str, list[float]] = {}
    for each in rounds:
        for name, figure in each.items():
            columns.setdefault(name, []).append(figure)
    return columns


def errors_of_means(columns: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.stdev(figures) / math.sqrt(len(figures))
            for name, figures in columns.items() if len(figures) > 1}


def mean_row(title: str, rounds: Iterable[Round], target: Target | None = None) -> Row:
    columns = by_name(rounds)
    return Row(title, {name: statistics.mean(figures) for name, figures in columns.items()},
               target, errors_of_means(columns))


def median_row(title: str, rounds: Iterable[Round], target: Target | None = None) -> Row:
    """The factor turns the error of a mean into that of a median, for a normal distribution."""
    columns = by_name(rounds)
    return Row(title, {name: statistics.median(figures) for name, figures in columns.items()},
               target, {name: error * math.sqrt(math.pi / 2)
                        for name, error in errors_of_means(columns).items()})


def defaults_apart(row: Row) -> Iterator[Row]:
    """The row without the run with the default settings, and then that run's own."""
    others = {name: each for name, each in row.figures.items() if name != DEFAULTS}
    yield replace(row, figures=others)
    yield Row("  with the default settings, %", {Flyrec.name: row.figures[DEFAULTS]},
              errors={Flyrec.name: each for name, each in row.errors.items() if name == DEFAULTS})


def added(figures: Round) -> Round:
    return {name: figure - figures[PLAIN] for name, figure in figures.items() if name != PLAIN}


def times_plain(figures: Round) -> Round:
    return {name: figure / figures[PLAIN] for name, figure in figures.items() if name != PLAIN}


def added_percent(figures: Round) -> Round:
    return {name: (ratio - 1) * 100 for name, ratio in times_plain(figures).items()}


class Bench:
    """The build, the profilers that work here, and a scratch folder."""

    def __init__(self, build: Path, folder: Path, smoke: bool, quick: bool,
                 programs: Sequence[str]) -> None:
        self.build = build
        self.folder = folder
        self.smoke = smoke
        self.quick = quick
        self.programs = programs
        self.peer_profilers = [Perf(folder), Gperftools(folder)]

    @cached_property
    def profiler_obstacles(self) -> Peers:
        return {each.name: each.obstacle() for each in self.peer_profilers}

    @property
    def profilers(self) -> list[Profiler]:
        working = [each for each in self.peer_profilers if not self.profiler_obstacles[each.name]]
        return [Flyrec(self.folder, self.build), *working]

    @property
    def wraps(self) -> dict[str, Wrap]:
        """The ways to run a command: plain, and under each profiler."""
        return {PLAIN: lambda command: command, **{each.name: each.wrap for each in self.profilers}}

    @property
    def wraps_and_defaults(self) -> dict[str, Wrap]:
        return {**self.wraps, DEFAULTS: Flyrec(self.folder, self.build).wrap_with_defaults}

    def size(self, full: int, quick: int | None = None) -> int:
        """A count or a duration, cut short in a smoke run, and perhaps in a quick one."""
        if self.smoke:
            return max(1, full // 20)
        return quick if self.quick and quick else full

    def whole_tree(self, command: Command) -> Command:
        """Makes the command's CPU time include that of the processes which outlive it."""
        return self.program("bench/subreaper", *command)

    def program(self, path: str, *arguments: object) -> Command:
        return [str(self.build / path), *map(str, arguments)]

    def each(self, measure: Callable[[Profiler], T]) -> dict[str, T]:
        return {profiler.name: measure(profiler) for profiler in self.profilers}


def cpu_ms(samples: Iterable[Sample], function: str | None = None) -> float:
    return sum(each.ms for each in samples if function is None or function in each.functions)


def start(command: Command, stdout: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout,
                            stderr=subprocess.DEVNULL)


@contextmanager
def running(command: Command, ending: signal.Signals = signal.SIGINT) -> Iterator[int]:
    with start(command) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(ending)


def finish(process: "subprocess.Popen[bytes]") -> float:
    """Waits, and gives the CPU seconds of the process and of the children that it waited for."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return float(usage.ru_utime + usage.ru_stime)


def wall_ms(command: Command, runs: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        finish(start(command))
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(runs))


def pinned(command: Command, processor: int = -1) -> Command:
    """`processor` is an index into those that we may use."""
    return ["taskset", "--cpu-list", str(sorted(os.sched_getaffinity(0))[processor]), *command]


def rotated(wraps: Mapping[str, Wrap], rounds: int) -> Iterator[dict[str, Wrap]]:
    """An order for each round, so that none is always the first."""
    names = list(wraps)
    for _ in range(rounds):
        yield {name: wraps[name] for name in names}
        names.append(names.pop(0))


def at_once(bench: Bench, wraps: Mapping[str, Wrap], command: Command) -> Round:
    """CPU seconds. All share one processor, so that the machine's changing speed hits all alike."""
    processes = {name: start(pinned(bench.whole_tree(wrap(command))))
                 for name, wrap in wraps.items()}
    return {name: finish(process) for name, process in processes.items()}


@dataclass(frozen=True)
class Run:
    output: str
    cpu_seconds: float


def run_whole_tree(bench: Bench, command: Command) -> Run:
    with start(bench.whole_tree(command), subprocess.PIPE) as process:
        assert process.stdout
        return Run(process.stdout.read().decode(), finish(process))


def in_turns(bench: Bench, wraps: Mapping[str, Wrap], command: Command) -> dict[str, Run]:
    return {name: run_whole_tree(bench, wrap(command)) for name, wrap in wraps.items()}


def added_cpu_percent(bench: Bench, wrap: Wrap, command: Command, runs: int) -> float:
    pair = {PLAIN: bench.wraps[PLAIN], "profiled": wrap}
    return statistics.median(added_percent(at_once(bench, order, command))["profiled"]
                             for order in rotated(pair, runs))
