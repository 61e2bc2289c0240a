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
    try:
        return bench.run(folder, sys.executable, HERE / "run_script.py", tuner, script.name).json()
    except Failure as failure:
        return {"failure": str(failure).splitlines()[0]}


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
        if "failure" in ours:
            print(f"{script.name}: {ours['failure']}")
            continue
        ran += 1
        theirs = run_script(bench, script, "kernel_tuner")
        ratios += [theirs["seconds"] / ours["seconds"]] if "seconds" in theirs else []
        other = theirs.get("failure") or f"{theirs['seconds']:.1f} s"
        own = f"{ours['results']} results in {ours['seconds']:.1f} s"
        print(f"{script.name}: {own}; Kernel Tuner: {other}")
    print(f"{ran} of {len(found)} run")
    if ratios:
        print(
            f"the median of the {len(ratios)} that both finish: {median(ratios):.1f} times as fast"
        )
