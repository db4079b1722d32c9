"""Measures flyrec beside its peers, and prints each figure with its target."""

import argparse
import importlib
import signal
import tempfile
from pathlib import Path

from harness import Bench, Peers, Row

TOPICS = sorted(path.stem for path in Path(__file__).parent.glob("topics/[a-z]*.py"))


def format_line(title: str, ours: str, peers: list[tuple[str, str]], verdict: str) -> str:
    cells = "".join(f"{figure:>17}{ratio:>7}" for figure, ratio in peers)
    return f"{title:<56}{ours:>16}{cells}  {verdict}".rstrip()


def format_figure(row: Row, name: str) -> str:
    digits = 3 if 0 < abs(row.figures[name]) < 0.1 else 2
    error = f" +-{row.errors[name]:.{digits}f}" if name in row.errors else ""
    return f"{row.figures[name]:.{digits}f}{error}"


def format_verdict(row: Row) -> str:
    if not row.target:
        return ""
    ours, margin = row.figures["flyrec"], 2 * row.errors.get("flyrec", 0)
    is_clear = row.target.is_met(ours - margin) == row.target.is_met(ours + margin)
    verdict = "met" if row.target.is_met(ours) else "MISSED"
    return f"{row.target.text:<24}{verdict}{'' if is_clear else ', within the noise'}"


def format_row(row: Row, peers: Peers) -> str:
    ours = row.figures["flyrec"]
    cells = []
    for peer, obstacle in peers.items():
        theirs = row.figures.get(peer)
        if theirs is None:
            cells.append(("skipped" if obstacle else "-", ""))
        else:
            ratio = f"{ours / theirs:.2f}" if min(ours, theirs) > 0 else ""
            cells.append((format_figure(row, peer), ratio))
    return format_line(row.title, format_figure(row, "flyrec"), cells, format_verdict(row))


def run_topic(name: str, bench: Bench) -> None:
    topic = importlib.import_module(f"topics.{name}")
    peers: Peers = topic.peers(bench)
    print(format_line(name.upper(), "flyrec", [(peer, "ratio") for peer in peers], "target"))
    for row in topic.measure(bench):
        print(format_row(row, peers), flush=True)
    for peer, obstacle in peers.items():
        if obstacle:
            print(f"skipped {peer}: {obstacle}")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--smoke", action="store_true", help="short runs; figures mean little")
    parser.add_argument("--quick", action="store_true",
                        help="fewer rows and rounds, in the topics that have a quick form")
    parser.add_argument("--program", action="append", default=[],
                        help="in the topic overhead, only this program; may be repeated")
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    options = parser.parse_args()
    for unknown in set(options.topics) - set(TOPICS):
        parser.error(f"no topic '{unknown}'; there are: {', '.join(TOPICS)}")

    # A background job ignores this signal, and so would the profilers that it is to end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for topic in options.topics or TOPICS:
        with tempfile.TemporaryDirectory() as folder:
            run_topic(topic, Bench(options.build.resolve(), Path(folder), options.smoke,
                                   options.quick, options.program))


if __name__ == "__main__":
    main()
