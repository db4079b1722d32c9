"""A stand-in for Pyroscope, on loopback, with the default limits of its source. It takes pprof at
/ingest and OTLP at /v1development/profiles.

In its working folder it writes `port`, a line of JSON for each request to `requests`, and to
`samples` a line for each sample that it has accepted: the series, type, value, trace id, span id
and stack, between tabs. Its arguments are its first answers, and the last stays: ok, hang, partial,
echo (of the Authorization header, in a 401), a status, or STATUS:SECONDS with Retry-After.
"""

import gzip
import json
import re
import struct
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

MAX_BYTES, MAX_SAMPLES, MAX_DEPTH, MAX_LABELS = 4 << 20, 16_000, 1_000, 30
OLDEST_S, NEWEST_S = 3600, 600
NAME = re.compile(r"[\w./-]+\{((?:(?!__)[A-Za-z_]\w*=[^,}]+,?)*)\}", re.ASCII)


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


class Message:
    """Protobuf's wire format, without a schema."""

    def __init__(self, data: bytes) -> None:
        self.scalars: dict[int, list[int]] = defaultdict(list)
        self.parts: dict[int, list[bytes]] = defaultdict(list)
        at = 0
        while at < len(data):
            key, at = varint(data, at)
            if key & 7 == 1:
                value, at = struct.unpack_from("<Q", data, at)[0], at + 8
            else:
                value, at = varint(data, at)
            if key & 7 == 2:
                self.parts[key >> 3].append(data[at:at + value])
                at += value
            else:
                self.scalars[key >> 3].append(value)

    def numbers(self, field: int) -> Iterator[int]:
        yield from self.scalars[field]
        for packed in self.parts[field]:
            at = 0
            while at < len(packed):
                value, at = varint(packed, at)
                yield value

    def number(self, field: int) -> int:
        return next(self.numbers(field), 0)

    def part(self, field: int) -> bytes:
        return b"".join(self.parts[field])

    def all(self, field: int) -> list["Message"]:
        return [Message(part) for part in self.parts[field]]

    def one(self, field: int) -> "Message":
        return Message(self.part(field))


@dataclass
class Sample:
    value: int
    trace: str
    span: str
    stack: list[str]


@dataclass
class Profile:
    series: str
    type: str
    start_ns: int
    samples: list[Sample]


def require(holds: object, refusal: str) -> None:
    if not holds:
        raise ValueError(refusal)


def read_pprof(body: bytes, name: str) -> Iterator[Profile]:
    labels = NAME.fullmatch(name)
    require(labels and labels[1].count("=") <= MAX_LABELS - 6, "bad name")
    profile = Message(body)
    strings = [part.decode() for part in profile.parts[6]]
    functions = {each.number(1): strings[each.number(2)] for each in profile.all(5)}
    locations = {each.number(1): [functions[line.number(1)] for line in each.all(4)]
                 for each in profile.all(4)}
    kind, = profile.all(1)
    samples = []
    for each in profile.all(2):
        ids = {strings[label.number(1)]: strings[label.number(2)] for label in each.all(3)}
        require(ids.keys() <= {"trace_id", "span_id"}, "a label splits the series")
        value, = each.numbers(2)
        samples.append(Sample(value, ids.get("trace_id", ""), ids.get("span_id", ""),
                              [name for at in each.numbers(1) for name in locations[at]]))
    yield Profile(name, strings[kind.number(1)], profile.number(9), samples)


def read_otlp(body: bytes) -> Iterator[Profile]:
    request = Message(body)
    tables = request.one(2)
    require(not any(tables.parts[table][0] for table in (1, 2, 3, 5, 6, 7)), "entry 0 is not empty")
    strings = [part.decode() for part in tables.parts[5]]
    functions = [strings[each.number(1)] for each in tables.all(3)]
    locations = [[functions[line.number(1)] for line in each.all(3)] for each in tables.all(2)]
    stacks = [[name for at in each.numbers(1) for name in locations[at]] for each in tables.all(7)]
    links = [[each.part(part).hex() if any(each.part(part)) else "" for part in (1, 2)]
             for each in tables.all(4)]
    for resource in request.all(1):
        labels = {each.part(1).decode(): each.one(2).part(1).decode()
                  for each in resource.one(1).all(1)}
        series = labels.pop("service.name") + "{" + ",".join(map("=".join, labels.items())) + "}"
        for profile in (each for scope in resource.all(2) for each in scope.all(2)):
            samples = []
            for each in profile.all(2):
                require(not list(each.numbers(2)), "an attribute splits the series")
                value, = each.numbers(4)
                trace, span = links[each.number(3)]
                samples.append(Sample(value, trace, span, stacks[each.number(1)]))
            yield Profile(series, strings[profile.one(1).number(1)], profile.number(3), samples)


def ingest(target: str, body: bytes) -> None:
    url = urlsplit(target)
    query = parse_qs(url.query)
    body = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
    require(len(body) <= MAX_BYTES, "too large")
    is_pprof = url.path == "/ingest" and query.get("format") == ["pprof"]
    require(is_pprof or url.path == "/v1development/profiles", "no such path or format")
    lines = []
    for profile in read_pprof(body, query["name"][0]) if is_pprof else read_otlp(body):
        require(-NEWEST_S <= time.time() - profile.start_ns / 1e9 <= OLDEST_S, "too old or new")
        require(len(profile.samples) <= MAX_SAMPLES, "too many samples")
        require(all(len(each.stack) <= MAX_DEPTH for each in profile.samples), "too deep")
        require("-" not in profile.type, "bad type")
        lines += [f"{profile.series}\t{profile.type}\t{each.value}\t{each.trace}\t{each.span}\t"
                  f"{';'.join(each.stack)}\n" for each in profile.samples]
    with open("samples", "a") as samples:
        samples.writelines(lines)


answers = sys.argv[1:] or ["ok"]
lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, answer: str, body: bytes) -> tuple[int, dict[str, str], bytes]:
        status, _, seconds = answer.partition(":")
        if status.isdigit():
            return int(status), {"Retry-After": seconds} if seconds else {}, b"not \x1b[31mnow"
        if answer == "echo":
            return 401, {}, f"bad token {self.headers['Authorization']}".encode()
        if answer == "partial":
            return 200, {"Content-Type": "application/x-protobuf"}, b"\n\x0a\x08\x01\x12\x06no use"
        try:
            ingest(self.path, body)
        except (ValueError, LookupError) as refusal:
            return 422, {}, repr(refusal).encode()
        return 200, {}, b""

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with lock, open("requests", "a") as requests:
            answer = answers.pop(0) if answers[1:] else answers[0]
            status, headers, text = self.answer("504" if answer == "hang" else answer, body)
            print(json.dumps({"time": time.monotonic(), "status": status, "path": self.path,
                              "bytes": len(body), "headers": dict(self.headers)}), file=requests)
        if answer == "hang":
            threading.Event().wait()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(text))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    Path("samples").touch()
    Path("requests").touch()
    Path("port").write_text(f"{server.server_port}\n")
    server.serve_forever()
