"""What recording adds to a build of many short processes."""

import os
from collections.abc import Iterator

from harness import (Bench, Peers, Row, added_percent, defaults_apart, in_turns, median_row,
                     rotated, under)

PROCESSES_FOR_A_FILE = 3  # gcc, cc1 and as.


def peers(bench: Bench) -> Peers:
    return bench.profiler_obstacles


def measure(bench: Bench) -> Iterator[Row]:
    project = bench.folder / "project"
    project.mkdir(exist_ok=True)
    names = [f"part{n}" for n in range(bench.size(500) // PROCESSES_FOR_A_FILE)]
    for name in names:
        (project / f"{name}.c").write_text(f"int {name}(int x) {{ return x * x + 1; }}\n")
    (project / "Makefile").write_text(f"all: {' '.join(f'{name}.o' for name in names)}\n"
                                      "%.o: %.c\n\t/usr/bin/gcc -c $<\n")
    make = ["make", "--silent", "--always-make", f"--directory={project}",
            f"--jobs={len(os.sched_getaffinity(0))}"]

    # In turns, because sharing a processor would make short processes live long.
    rounds = [{name: run.cpu_seconds for name, run in in_turns(bench, order, make).items()}
              for order in rotated(bench.wraps_and_defaults, bench.size(9, 4))]
    yield from defaults_apart(median_row("Added CPU for a build of 500 short processes, %",
                                         map(added_percent, rounds), under(15)))
