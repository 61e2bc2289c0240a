"""Tunes ranges of sizes, and measures the regret again at sizes of its own."""

import math
import random
from statistics import mean

from harness import Bench, Json, spec_of

RANGES = {"matmul": "64..1024", "softmax": "64..4096x128..8192"}
SIZES = 20


def draw_size(draw: random.Random, bounds: Json, is_round: bool) -> dict[str, int]:
    unit = 32 if is_round else 1
    return {
        name: unit * round(math.exp(draw.uniform(math.log(low), math.log(high))) / unit)
        for name, (low, high) in bounds.items()
    }


def choice_at(result: Json, size: dict[str, int]) -> Json:
    [part] = [
        part
        for part in result["parts"]
        if all(low <= size[name] <= high for name, (low, high) in part["sizes"].items())
    ]
    choice: Json = result["choices"][part["use"][0]]
    return choice


def regret_at(bench: Bench, kernel: str, result: Json, size: dict[str, int]) -> float:
    """As the baseline of an exhaustive run, the choice is timed beside that size's best."""
    block = "x".join(map(str, choice_at(result, size)["block"]))
    words = ["--size", "x".join(map(str, size.values())), "--strategy", "exhaustive"]
    run = bench.cold_tune(spec_of(kernel), *words, "--baseline", block, "--no-race-check").json()
    best = min(each["time_us"] for each in [run["best"], *run["ties"]])
    return float(run["baseline"]["time_us"] / best - 1)


def ranges(bench: Bench) -> None:
    """matmul and softmax over ranges: time, configurations, and regret at other sizes"""
    for kernel, sizes in RANGES.items():
        run = bench.cold_tune(spec_of(kernel), "--size", sizes)
        result = run.json()
        regret = result["regret"]
        print(
            f"{kernel} {sizes}: {run.seconds:.1f} s, {result['configs']} configurations in "
            f"{len(result['parts'])} parts from {result['sizes_timed']} sizes; it reports "
            f"{regret['mean']:.1%} on average and {regret['worst']:.1%} at worst"
        )
        draw = random.Random(1)
        others = [draw_size(draw, result["range"], i % 2 == 1) for i in range(SIZES)]
        regrets = [regret_at(bench, kernel, result, size) for size in others]
        print(f"  at {SIZES} random sizes: {mean(regrets):.1%}, and {max(regrets):.1%} at worst")
