"""A run's trials in the shape of Kernel Tuner's results, where times are in milliseconds."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy

from cudatune.engine import Json

ERRORS = {"illegal": "InvalidConfig", "compile_error": "CompilationFailedConfig"}


def measure(result: Json, metrics: Mapping[str, Any]) -> None:
    """A metric is a function of the result, or Python's text in which its keys are names."""
    for name, metric in metrics.items():
        result[name] = metric(result) if callable(metric) else eval(metric, {"np": numpy} | result)


def convert(
    found: Json, params: Sequence[str], metrics: Mapping[str, Any]
) -> tuple[list[Json], Json]:
    seconds, trials = found["seconds"], found["trials"]
    started = datetime.now(timezone.utc) - timedelta(seconds=seconds["total"])
    totals = {
        "benchmark_time": seconds["measuring"] + seconds["final_round"],
        "verification_time": seconds["audit"],
        "strategy_time": seconds["searching"],
        "framework_time": seconds["starting"],
    }

    def result_of(trial: Json) -> Json:
        result = {name: trial["params"][name] for name in params}
        # Stages overlap, so each configuration gets an even share of them.
        result |= {key: 1000 * total / len(trials) for key, total in totals.items()}
        result["compile_time"] = 1000 * trial.get("compile_s", 0)
        result["timestamp"] = str(started + timedelta(seconds=trial.get("at_s", 0)))
        if trial["status"] == "ok":
            result |= {"time": trial["time_us"] / 1000, "times": [trial["time_us"] / 1000]}
            measure(result, metrics)
        else:
            result["__error__"] = ERRORS.get(trial["status"], "RuntimeFailedConfig")
            result["reason"] = trial["reason"]
        return result

    env = {f"total_{key}": 1000 * total for key, total in totals.items()}
    env |= {
        "total_compile_time": 1000 * seconds["compiling"],
        "device_name": found["device"],
        "best_config": result_of(found["best"]),
    }
    return [result_of(trial) for trial in trials], env


def failure_warnings(found: Json) -> list[str]:
    """Kernel Tuner would have stopped at the first of these."""
    faulty = [each for each in found["trials"] if each["status"] not in ("ok", "illegal")]
    return [
        f"{len(faulty)} of {len(found['trials'])} configurations failed and have no time, "
        f"such as {first['params']}: {first['reason']}"
        for first in faulty[:1]
    ]


def show(results: Sequence[Json], env: Json, keys: Sequence[str], verbose: bool) -> None:
    def line(result: Json) -> str:
        return ", ".join(
            f"{key}={value:.3f}{'ms' * (key == 'time')}"
            if isinstance(value, float)
            else f"{key}={value}"
            for key in [*keys, "reason"]
            if (value := result.get(key)) is not None
        )

    print(f"Using: {env['device_name']}")
    for result in results:
        if verbose or "time" in result:
            print(line(result))
    print(f"best performing configuration:\n{line(env['best_config'])}")
