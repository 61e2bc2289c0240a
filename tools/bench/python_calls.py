"""What the Python package costs, and how it does on scripts that were written for Kernel Tuner."""

import os
import shutil
import sys
from pathlib import Path
from statistics import median

from harness import HERE, ROOT, Bench, Failure, Json


def use_the_checkout(bench: Bench) -> None:
    os.environ["CUDATUNE_PROGRAM"] = str(bench.program)
    folders = [str(ROOT / "tools" / "python"), os.environ.get("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


def costs(bench: Bench) -> None:
    """what cudatune adds to the command, and the host's time for result.launch()"""
    use_the_checkout(bench)
    print(bench.script("python_costs").output, end="")


def run_script(bench: Bench, script: Path, tuner: str) -> Json:
    folder = bench.new_folder(script.stem)
    shutil.copytree(script.parent, folder, dirs_exist_ok=True)
    words = HERE / "run_script.py", tuner, script.name, bench.sample_seconds
    try:
        return bench.run(folder, sys.executable, *words).json()
    except Failure as failure:
        return {"failure": str(failure).splitlines()[0]}


def rate(totals: Json) -> float:
    return float(totals["timed"] / totals["seconds"])


def summarise(totals: Json) -> str:
    parts = [totals["failure"]] if "failure" in totals else []
    if totals.get("timed"):
        sample = " of a sample" * totals["is_sampled"]
        parts.insert(0, f"{totals['timed']}{sample} timed in {totals['seconds']:.2f} s")
    return ", then ".join(parts)


def scripts(bench: Bench) -> None:
    """each script of --scripts, with cudatune's tune_kernel and with Kernel Tuner's"""
    if not bench.scripts:
        raise Failure("it needs --scripts FOLDER")
    use_the_checkout(bench)
    found = [
        path for path in sorted(bench.scripts.glob("*.py")) if "tune_kernel(" in path.read_text()
    ]
    ran, ratios = 0, []
    for script in found:
        ours = run_script(bench, script, "cudatune")
        if not ours.get("timed"):
            print(f"{script.name}: {ours.get('failure')}")
            continue
        ran += 1
        theirs = run_script(bench, script, "kernel_tuner")
        line = f"{script.name}: {summarise(ours)}; Kernel Tuner: {summarise(theirs)}"
        if theirs.get("timed"):
            ratios.append(rate(ours) / rate(theirs))
            line += f"; {ratios[-1]:.1f} times as fast"
        print(line)
    print(f"{ran} of {len(found)} get results")
    if ratios:
        print(f"the median of the {len(ratios)} that both do: {median(ratios):.1f} times as fast")
