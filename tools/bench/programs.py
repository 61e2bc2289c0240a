"""What `tune -- PROGRAM` finds in whole programs, and what the injected library costs them."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from statistics import median

from harness import ROOT, Bench, Failure, Json, Run

LAUNCH_COST = ROOT / "build" / "launch_cost"
BATCH = 256  # as in launch_cost.cu
FEW_BATCHES, MANY_BATCHES = 100, 1000
ROUNDS = 3


def cost_and_peak(run: Run) -> tuple[float, float]:
    microseconds, kib = run.output.splitlines()[0].split()
    return float(microseconds), int(kib) / 1024


def overhead(bench: Bench) -> None:
    """what capture and apply add to a launch, and whether memory grows with the launches"""
    folder = bench.new_folder("overhead")
    bench.tune_program(folder, [], [LAUNCH_COST, 1])
    applied = bench.tune_program(folder, ["apply"], [LAUNCH_COST, 1]).json()
    if applied["rewritten"] != BATCH:
        raise Failure(f"apply rewrote {applied['rewritten']} of {BATCH} launches")

    leads: dict[str, list[object]] = {"alone": []}
    leads |= {way: [bench.program, way, "--"] for way in ("capture", "apply")}

    def measure(way: str, batches: int) -> tuple[float, float]:
        return cost_and_peak(bench.run(folder, *leads[way], LAUNCH_COST, batches))

    rounds = [{way: measure(way, FEW_BATCHES) for way in leads} for _ in range(ROUNDS)]
    costs = {way: median(results[way][0] for results in rounds) for way in leads}
    for way in leads:
        print(
            f"{way}: {costs[way]:.2f} us a launch ({costs[way] - costs['alone']:+.2f}); "
            f"{rounds[0][way][1]:.1f} MB at {FEW_BATCHES * BATCH:,} launches, "
            f"{measure(way, MANY_BATCHES)[1]:.1f} MB at {MANY_BATCHES * BATCH:,}"
        )


def read_commands(listing: Path) -> list[tuple[list[str], list[str]]]:
    """Each line is `[OPTION... --] PROGRAM ARG...`."""
    commands = []
    for line in listing.read_text(encoding="utf-8-sig").splitlines():
        words = shlex.split(line, comments=True)
        start = words.index("--") + 1 if words and words[0].startswith("-") else 0
        if words:
            program = str(listing.parent / words[start])
            commands.append((words[:start][:-1], [program, *words[start + 1 :]]))
    return commands


def words_printed(output: str) -> Counter[str]:
    """Programs print times too, so only the words can be compared, such as PASS and FAIL."""
    lines = [line for line in output.splitlines() if not line.startswith(("tuning ", "warning: "))]
    return Counter(re.findall(r"\b[A-Za-z]{3,}\b", "\n".join(lines)))


def tune_one(bench: Bench, options: list[str], command: list[str]) -> list[Json]:
    """Returns a line for each kernel and size, the costliest first."""
    folder = bench.new_folder(Path(command[0]).name)
    run = bench.tune_program(folder, options, command)
    shutil.rmtree(folder / "captures", ignore_errors=True)  # they may be gigabytes
    *kernels, whole = run.json_lines()
    kernels.sort(key=lambda line: -line["share"])
    for line in kernels:
        if "speedup" in line or line is kernels[0]:
            verdict = line.get("skipped") or (
                f"{line['speedup']:.2f}x in {line['seconds']['total']:.1f} s"
            )
            print(f"  {line['share']:6.1%} {line['function'][:50]}: {verdict}")
    before, after = whole["gpu_time_us"], whole["tuned_gpu_time_us"]
    print(f"  {run.seconds:.1f} s; GPU time {before} us, and {after} with the winners")

    if whole.get("rewritten"):
        outputs = re.split("running .* again, with the winners", (folder / "stderr").read_text())
        own, applied = map(words_printed, outputs)
        if applied != own:
            raise Failure(f"with the winners it prints {applied - own}, and not {own - applied}")
        print(f"  {whole['rewritten']:,} launches rewritten, and it prints the same words")
    return kernels


def programs(bench: Bench) -> None:
    """each program of --programs: gains, seconds for a kernel, and its own checks under apply"""
    if not bench.programs:
        raise Failure("it needs --programs FILE")
    commands = read_commands(bench.programs)
    answered, failed, seconds = 0, 0, []
    for options, command in commands:
        print(shlex.join(command))
        try:
            kernels = tune_one(bench, options, command)
        except Failure as failure:
            print(f"  FAILED: {failure}")
            failed += 1
            continue
        answered += any("speedup" in line for line in kernels[:1])
        seconds += [line["seconds"]["total"] for line in kernels if "speedup" in line]
    print(f"{answered} of {len(commands)} programs have an answer for their main kernel")
    if seconds:
        print(f"the median of {len(seconds)} kernels was tuned in {median(seconds):.2f} s")
    if failed:
        raise Failure(f"{failed} of the programs failed")
