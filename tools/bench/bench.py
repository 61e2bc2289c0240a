"""Runs the chosen parts of the benchmark on this machine's GPU, printing as it goes."""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ceilings
import default_costs
import mutants
import picks
import programs
import python_calls
import ranges
import versus
from harness import ROOT, Bench, Failure

PARTS: dict[str, Callable[[Bench], None]] = {
    "picks": picks.picks,
    "large": picks.large,
    "sizes": default_costs.sizes,
    "crashes": default_costs.crashes,
    "reruns": picks.reruns,
    "shards": picks.shards,
    "bandwidth": ceilings.bandwidth,
    "cublas": ceilings.cublas,
    "matmul-64": versus.matmul_64,
    "matmul-2048": versus.matmul_2048,
    "convolution": versus.convolution,
    "count": versus.count,
    "sgemm": versus.sgemm,
    "mutants": mutants.mutants,
    "refusals": mutants.refusals,
    "ranges": ranges.ranges,
    "overhead": programs.overhead,
    "programs": programs.programs,
    "python": python_calls.costs,
    "scripts": python_calls.scripts,
}


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:13}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="+", choices=PARTS, metavar="PART")
    add("--tune", type=absolute, default=ROOT / "build" / "tune", help="the program to measure")
    add("--referee", type=absolute, default=ROOT / "build" / "referee", help="the built referee")
    add("--t1", type=absolute, help="a folder with convolution_milo and hotspot_milo")
    add("--right", type=absolute, help="a folder of specs whose kernels are known to be right")
    add("--programs", type=absolute, help="a file with one program's command on each line")
    add("--scripts", type=absolute, help="a folder of scripts written for Kernel Tuner")
    add("--keep", type=absolute, help="leave every run's journal and config in this folder")
    add("--runs", type=int, default=10, help="of `picks`, `large`, `reruns` (%(default)s)")
    add("--cap", type=float, default=120, help="seconds before a process is killed (%(default)s)")
    add("--peer-seconds", type=float, default=600, help="for Kernel Tuner, a job (%(default)s)")
    add("--search-seconds", type=float, default=180, help="for the long search (%(default)s)")
    add("--sample-seconds", type=float, default=15, help="for a large script; 0: all (%(default)s)")
    return parser.parse_args()


def run_part(bench: Bench, name: str) -> bool:
    print(f"\n== {name}: {PARTS[name].__doc__}")
    start = time.monotonic()
    try:
        PARTS[name](bench)
    except Failure as failure:
        print(f"FAILED: {failure}")
        return False
    finally:
        print(f"({name} took {time.monotonic() - start:.0f} s)")
    return True


def main() -> int:
    options = parse_options()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="tune-bench-") as scratch:
        bench = Bench(
            program=options.tune,
            referee=options.referee,
            work=options.keep or Path(scratch),
            t1=options.t1,
            right=options.right,
            programs=options.programs,
            scripts=options.scripts,
            runs=options.runs,
            cap=options.cap,
            peer_seconds=options.peer_seconds,
            search_seconds=options.search_seconds,
            sample_seconds=options.sample_seconds,
        )
        bench.work.mkdir(parents=True, exist_ok=True)
        results = [run_part(bench, name) for name in options.parts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
