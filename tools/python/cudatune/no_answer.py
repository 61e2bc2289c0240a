"""A script for Kernel Tuner may give no answer, and its outputs may then rightly differ."""

import math
import time
from dataclasses import replace

from cudatune import tuning
from cudatune.errors import Error

CHECK_CANNOT_FAIL = "the right answer for"  # how that error of tune's begins
LARGE_SPACE = 128
SAMPLE = {"strategy": "random", "budget": 16}
LEAST_SECONDS = 0.001


def vote(call: tuning.Call, least_share: float) -> tuning.Run | str:
    """The run if more than that share of the configurations agree; or else why it tells nothing."""
    try:
        run = tuning.run(call)
    except Error as failure:
        if not str(failure).startswith(CHECK_CANNOT_FAIL):
            raise
        return "the outputs are zero, unchanged or not finite"
    dissenting = sum(bool(trial.get("dissents")) for trial in run.found["trials"])
    agreeing = sum(trial["status"] == "ok" for trial in run.found["trials"])
    if dissenting and agreeing <= least_share * (agreeing + dissenting):
        return "the configurations give different outputs"
    return run


def run_with_no_answer(call: tuning.Call) -> tuning.Run:
    """The configurations vote, unless that cannot tell right from wrong.

    A vote in which all differ takes many passes, so a sample of a large space votes first.
    """
    started = time.monotonic()

    def in_time_left() -> tuning.Call:
        if not (limit := call.options["time_limit"]):
            return call
        left = max(limit - (time.monotonic() - started), LEAST_SECONDS)
        return replace(call, options=call.options | {"time_limit": round(left, 3)})

    count = min(
        math.prod(map(len, call.keys["params"].values())), call.options["budget"] or math.inf
    )
    outcome = None
    if count > LARGE_SPACE:
        outcome = vote(replace(call, options=call.options | SAMPLE), 1 / 4)
    if not isinstance(outcome, str):
        outcome = vote(in_time_left(), 1 / 2)
    if not isinstance(outcome, str):
        return outcome
    run = tuning.run(replace(in_time_left(), answers={}))
    run.found["warnings"].append(f"{outcome}, so these were not compared; give `answer`")
    return run
