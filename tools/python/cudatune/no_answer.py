"""A script for Kernel Tuner may give no answer, and its outputs may then rightly differ."""

import math
import time
from dataclasses import replace

from cudatune import tuning
from cudatune.errors import Error
from cudatune.keywords import listed

CHECK_CANNOT_FAIL = "the right answer for"  # how that error of tune's begins
LARGE_SPACE = 128
SAMPLE = {"strategy": "random", "budget": 16}
LEAST_SHARE_OF_TIME = 1 / 2  # a run keeps this much of the limit, whatever earlier runs took


def vote(call: tuning.Call, least_share: float) -> tuning.Run | str:
    """The run if more than that share of the configurations agree; or else why the vote failed."""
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

    A vote in which all differ takes many passes, so in a large space the outputs of a
    sample are compared first.
    """
    started = time.monotonic()

    def in_time_left() -> tuning.Call:
        if not (limit := call.options["time_limit"]):
            return call
        left = max(limit - (time.monotonic() - started), LEAST_SHARE_OF_TIME * limit)
        return replace(call, options=call.options | {"time_limit": left})

    combinations = math.prod(len(listed(values)) for values in call.keys["params"].values())
    count = min(combinations, call.options["budget"] or math.inf)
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
