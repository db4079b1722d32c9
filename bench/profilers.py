"""flyrec and its peers behind one interface: how to run a command, and how to read the result."""

import ctypes.util
import re
import shutil
import struct
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Command = list[str]

ROOT_FUNCTION = re.compile(
    r"__libc_start_main|clone3?$|^start_thread$|^_dl_start|^_dl_init$|^_start$")


@dataclass(frozen=True)
class Sample:
    ms: float
    functions: list[str]  # From the top down.
    truncated: bool = False

    @property
    def reaches_root(self) -> bool:
        return not self.truncated and any(map(ROOT_FUNCTION.search, self.functions[-3:]))


@dataclass(frozen=True)
class Event:
    kind: str
    thread: str
    fields: dict[str, str]
    stack: str  # MODULE!FUNCTION;... from the top down.
    truncated: bool
    time_us: int


def output_of(command: Command, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, check=True, capture_output=True, text=True,
                          errors="replace").stdout


class Profiler(ABC):
    name: str
    suffix = ".out"

    def __init__(self, folder: Path) -> None:
        self.file = folder / (self.name + self.suffix)

    def obstacle(self) -> str | None:
        """Why it cannot run on this machine."""
        return None

    @abstractmethod
    def wrap(self, command: Command, period_ms: int = 10) -> Command:
        """The command line that profiles `command` into self.file."""

    @abstractmethod
    def samples(self) -> Iterator[Sample]:
        """What the last run recorded."""


class Flyrec(Profiler):
    name = "flyrec"
    suffix = ".jfr"  # The JDK insists on it.

    def __init__(self, folder: Path, build: Path) -> None:
        super().__init__(folder)
        self.build = build

    def wrap(self, command: Command, period_ms: int = 10) -> Command:
        return [str(self.build / "bin/flyrec"), "record", "-o", str(self.file),
                "--cpu", f"{period_ms}ms", "--wall", "off", "--", *command]

    def wrap_with_defaults(self, command: Command) -> Command:
        """As people run it: with wall-clock samples, which the peers do not take."""
        return [str(self.build / "bin/flyrec"), "record", "-o", f"{self.file}.defaults.jfr", "--",
                *command]

    def events(self) -> Iterator[Event]:
        """As the JDK reads them."""
        output_of(["java", "--add-opens", "jdk.jfr/jdk.jfr.internal.tool=ALL-UNNAMED",
                   "-cp", str(self.build / "tests/e2e"), "Judge", ".tsv", str(self.file)])
        for line in Path(f"{self.file}.tsv").read_text().splitlines():
            if line.startswith("#"):
                continue
            kind, time_us, thread, _, truncated, fields, stack = line.split("\t")
            values = {name: value for name, _, value in (each.partition("=")
                                                         for each in fields.split(";"))}
            yield Event(kind, thread, values, stack, truncated == "1", int(time_us))

    def samples(self) -> Iterator[Sample]:
        for event in self.events():
            if event.kind == "jdk.CPUTimeSample":
                yield Sample(int(event.fields["samplingPeriod"]) / 1e6,
                             [frame.partition("!")[2] for frame in event.stack.split(";")],
                             event.truncated)


class Perf(Profiler):
    """With DWARF call graphs, as programs without frame pointers need."""

    name = "perf"

    def obstacle(self) -> str | None:
        if not shutil.which("perf"):
            return "not installed"
        if subprocess.run(self.wrap(["true"]), capture_output=True).returncode:
            return "this machine refuses perf record"
        return None

    def wrap(self, command: Command, period_ms: int = 10) -> Command:
        return ["perf", "record", "--quiet", "--no-buildid-cache", "-o", str(self.file),
                "-e", "task-clock", "-c", str(period_ms * 1_000_000), "--call-graph", "dwarf",
                "--", *command]

    def samples(self) -> Iterator[Sample]:
        script = output_of(["perf", "script", "-i", str(self.file), "--no-inline",
                            "-F", "period,ip,sym"])
        for block in filter(str.strip, script.split("\n\n")):
            period, *frames = block.strip().splitlines()
            yield Sample(int(period) / 1e6, [frame.split(maxsplit=1)[-1] for frame in frames])


class Gperftools(Profiler):
    """With its default timer, one for the whole process."""

    name = "gperftools"
    library = ctypes.util.find_library("profiler")

    def obstacle(self) -> str | None:
        return None if self.library else "not installed"

    def wrap(self, command: Command, period_ms: int = 10) -> Command:
        return ["env", f"LD_PRELOAD={self.library}", f"CPUPROFILE={self.file}",
                f"CPUPROFILE_FREQUENCY={1000 // period_ms}", *command]

    def samples(self) -> Iterator[Sample]:
        # 64-bit words: a header of five, then count, depth and addresses for each stack, up to a
        # count of zero. The text of /proc/self/maps follows.
        data = self.file.read_bytes()
        words = struct.unpack_from(f"{len(data) // 8}Q", data)
        if not words:  # The program left by _exit.
            return []
        period_ms, at, stacks = words[3] / 1000, 5, []
        while words[at]:
            end = at + 2 + words[at + 1]
            stacks.append((words[at], words[at + 2:end]))
            at = end
        names = name_addresses({address for _, stack in stacks for address in stack},
                               data[8 * (at + 3):].decode(errors="replace"))
        for count, stack in stacks:
            yield from [Sample(period_ms, [names.get(address, "") for address in stack])] * count


def name_addresses(addresses: set[int], maps: str) -> dict[int, str]:
    """Right for libraries and position-independent programs, whose code lies at its file offset."""
    names: dict[int, str] = {}
    for *numbers, path in re.findall(r"^(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(/.*)$", maps, re.M):
        start, end, offset = (int(number, 16) for number in numbers)
        inside = [address for address in addresses if start <= address < end]
        queries = "".join(f"{address - start + offset:x}\n" for address in inside)
        replies = output_of(["addr2line", "-f", "-i", "-a", "-e", path], queries)
        # The last function of each reply is the one that the others are inlined in.
        names.update(zip(inside, (reply.splitlines()[-2]
                                  for reply in re.split(r"^0x", replies, flags=re.M)[1:])))
    return names
