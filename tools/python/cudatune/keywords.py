"""Sorts the keywords of tune() into a spec's keys and the command's options."""

import difflib
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy

from cudatune.engine import Json
from cudatune.errors import Error
from cudatune.tabulate import expression_of, taking_a_mapping

AXIS_KEYS = "threads", "block", "cluster", "grid"
SPEC_KEYS = (
    *AXIS_KEYS, "baseline", "bytes", "compiler", "cooperative", "description", "flops", "options",
    "params", "restrict", "shared", "size", "steps", "tolerance",
)  # fmt: skip
OPTIONS = (
    "baseline_cluster", "baseline_grid", "baseline_param", "budget", "cache", "fresh", "gpus",
    "jobs", "no_race_check", "objective", "param", "results", "seed", "strategy", "time_limit",
    "timeout",
)  # fmt: skip
PATH_OPTIONS = "-I", "-isystem", "--include-path", "-include", "--pre-include"


def plain(value: Any, key: str) -> Any:
    """For JSON: NumPy's numbers become Python's, and ranges and tuples become lists."""
    if isinstance(value, numpy.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        raise Error(f"{key} cannot hold {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(name): plain(item, key) for name, item in value.items()}
    if isinstance(value, Iterable):
        return [plain(item, key) for item in value]
    raise Error(f"{key} cannot hold a {type(value).__name__}")


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def with_axes(keys: Json) -> Json:
    """One axis needs no list."""
    shaped = dict(keys)
    for key in set(AXIS_KEYS) & set(keys):
        if key != "grid" or keys[key] not in ("cover", "stride"):
            shaped[key] = listed(keys[key])
    return shaped


def with_absolute_paths(options: Iterable[Any]) -> list[str]:
    """A spec's paths start from its own folder, and the caller's from the current one."""
    result: list[str] = []
    for option in map(str, options):
        if result and result[-1] in PATH_OPTIONS:
            option = os.path.abspath(option)
        for flag in "-I", *(f"{name}=" for name in PATH_OPTIONS[1:]):
            if option.startswith(flag) and option != flag:
                option = flag + os.path.abspath(option.removeprefix(flag))
        result.append(option)
    return result


def restrictions_of(restrictions: object, params: Json) -> list[Any]:
    return [
        expression_of(taking_a_mapping(each, params), params, bool) if callable(each) else each
        for each in listed(restrictions)
    ]


def spec_keys(keywords: Mapping[str, Any]) -> tuple[Json, Json]:
    """The keys and the options. One that is None counts as left out."""
    known = [*SPEC_KEYS, *OPTIONS]
    if unknown := [name for name in keywords if name not in known]:
        close = difflib.get_close_matches(unknown[0], [*known, "reference", "symbols"])
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise Error(f"tune() has no keyword '{unknown[0]}'{hint}")
    given = {name: value for name, value in keywords.items() if value is not None}
    if "restrict" in given:
        given["params"] = plain(given.get("params", {}), "params")
        given["restrict"] = restrictions_of(given["restrict"], given["params"])
    given = {name: plain(value, name) for name, value in given.items()}

    keys = with_axes({name: value for name, value in given.items() if name in SPEC_KEYS})
    options = {name: value for name, value in given.items() if name in OPTIONS}
    keys["options"] = with_absolute_paths(listed(keys.get("options", [])))
    if "steps" in keys:
        keys["steps"] = [with_axes(step) for step in keys["steps"]]
    if isinstance(keys.get("baseline"), dict):
        keys["baseline"] = with_axes(keys["baseline"])
    elif "baseline" in keys:
        options["baseline"] = keys.pop("baseline")
    if "results" in options:
        options["results"] = os.path.abspath(options["results"])
    return keys, options


def command_words(options: Json) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        joint = "x" if name.startswith("baseline") else ","
        if value is True:
            words.append(flag)
        elif isinstance(value, dict):
            words += [
                f"{flag}={key}={','.join(map(str, listed(its)))}" for key, its in value.items()
            ]
        elif value is not None and value is not False:
            words.append(f"{flag}={joint.join(map(str, listed(value)))}")
    return words
