"""run_script.py TUNER SCRIPT SECONDS: runs it with the tune_kernel of TUNER, and times that.

A call with a large space gets SECONDS for a random sample of it, unless SECONDS is 0.
"""

import importlib
import inspect
import json
import math
import runpy
import sys
import time
from typing import Any

import kernel_tuner

LARGE_SPACE, LARGEST_SAMPLE = 500, 10_000

tuner, script, seconds = sys.argv[1:]
tune_kernel = importlib.import_module(tuner).tune_kernel
totals: dict[str, Any] = {"seconds": 0, "timed": 0, "is_sampled": False}


def timed(*arguments: Any, **keywords: Any) -> Any:
    params = inspect.signature(tune_kernel).bind(*arguments, **keywords).arguments["tune_params"]
    if float(seconds) and math.prod(map(len, params.values())) > LARGE_SPACE:
        budget = {"time_limit": float(seconds), "max_fevals": LARGEST_SAMPLE}
        keywords |= {"strategy": "random_sample", "strategy_options": budget}
        totals["is_sampled"] = True
    start = time.monotonic()
    results, env = tune_kernel(*arguments, **keywords)
    totals["seconds"] += time.monotonic() - start
    totals["timed"] += sum(isinstance(each.get("time"), float) for each in results)
    return results, env


kernel_tuner.tune_kernel = timed
sys.argv = [script]
try:
    runpy.run_path(script, run_name="__main__")
except (Exception, SystemExit) as failure:
    totals["failure"] = f"{type(failure).__name__}: {failure}"[:300]
print(f"\n{json.dumps(totals)}")
