"""run_script.py TUNER SCRIPT: runs it as if it imported tune_kernel from TUNER, and times that."""

import importlib
import json
import runpy
import sys
import time
from typing import Any

import kernel_tuner

tune_kernel = importlib.import_module(sys.argv[1]).tune_kernel
totals: dict[str, Any] = {"seconds": 0, "results": 0}


def timed(*arguments: Any, **keywords: Any) -> Any:
    start = time.monotonic()
    results, env = tune_kernel(*arguments, **keywords)
    totals["seconds"] += time.monotonic() - start
    totals["results"] += len(results)
    return results, env


kernel_tuner.tune_kernel = timed
sys.argv = sys.argv[2:]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except (Exception, SystemExit) as failure:
    totals = {"failure": f"{type(failure).__name__}: {failure}"[:300]}
print(f"\n{json.dumps(totals)}")
