"""tune_kernel(): Kernel Tuner's signature and results, over tune's search and checks."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy

from cudatune import kernel_tuner_results, tuning
from cudatune.arguments import (
    Argument,
    Marked,
    choose_names,
    declared_parameters,
    read_arguments,
    read_symbols,
)
from cudatune.engine import Json
from cudatune.errors import Error
from cudatune.generated_source import combine_sources
from cudatune.keywords import listed, plain, restrictions_of, with_absolute_paths
from cudatune.no_answer import run_with_no_answer
from cudatune.reference import find_answers
from cudatune.scalars import as_scalar
from cudatune.source import Source
from cudatune.tabulate import expression_of

BLOCK_NAMES = "block_size_x", "block_size_y", "block_size_z"
DEFAULT_BLOCK = 256, 1, 1
ALLCLOSE_RTOL = 1e-5
LANGUAGES = "CUDA", "CUPY", "NVCUDA", "PYCUDA"
STRATEGIES = {None: "exhaustive", "brute_force": "exhaustive", "random_sample": "random"}
SEARCHES = (
    "basinhopping", "bayes_opt", "diff_evo", "dual_annealing", "firefly_algorithm",
    "genetic_algorithm", "greedy_ils", "greedy_mls", "minimize", "mls", "ordered_greedy_mls", "pso",
    "simulated_annealing",
)  # fmt: skip


def refuse(name: str, why: str = "") -> Error:
    return Error(f"cudatune.tune_kernel does not support {name}{why}")


def whole_number(value: object, params: Json) -> str:
    """An expression for a number, a string or a function."""
    if callable(value):
        return expression_of(value, params, int)
    return f"int({value})" if isinstance(value, str) else str(plain(value, "a size"))


def problem_extents(problem_size: Any, params: Json) -> list[str]:
    def extent(axis: int, size: Any) -> int:
        return int([*listed(size), 1, 1][axis])

    if callable(problem_size):
        return [expression_of(problem_size, params, partial(extent, axis)) for axis in range(3)]
    sizes = listed(plain(problem_size, "problem_size"))
    if not 1 <= len(sizes) <= 3:
        raise Error("problem_size has 1 to 3 dimensions")
    return [whole_number(size, params) for size in [*sizes, 1, 1][:3]]


def launch_keys(
    params: Json, problem_size: object, divisors: Sequence[Any], names: Sequence[str] | None
) -> Json:
    names = [*(names or ()), *BLOCK_NAMES[len(names or ()) :]]
    grid = []
    for size, divisor, name in zip(
        problem_extents(problem_size, params), divisors, names, strict=True
    ):
        if divisor is None:
            divisor = [name] if name in params else []
        product = " * ".join(whole_number(factor, params) for factor in listed(divisor))
        grid.append(f"ceil({size} / ({product}))" if product else size)
    block = [name if name in params else n for name, n in zip(names, DEFAULT_BLOCK, strict=True)]
    return {"block": block, "grid": grid}


def search_options(strategy: object, given: Mapping[str, Any]) -> Json:
    if strategy not in (*STRATEGIES, *SEARCHES):
        raise refuse(f"strategy={strategy!r}")
    if others := sorted(given.keys() - {"max_fevals", "time_limit"}):
        raise refuse(f"strategy_options {others}", "; give max_fevals or time_limit")
    if strategy == "random_sample" and not given:
        raise refuse("random_sample without a budget", "; give max_fevals in strategy_options")
    return {
        "strategy": STRATEGIES.get(strategy, "model"),
        "budget": plain(given.get("max_fevals"), "max_fevals"),
        "time_limit": plain(given.get("time_limit"), "time_limit"),
    }


def guess_roles(
    source: Source, kernel: str, values: Sequence[Any], answer: Sequence[Any], taken: Iterable[str]
) -> list[Argument]:
    """Any array may be written, unless the kernel declares it const."""
    declared = declared_parameters(
        "\n".join([source.text, *source.parts.values()]), kernel, len(values)
    )
    plain_arguments = read_arguments(choose_names(declared, list(taken)), values)
    arguments = []
    for argument, value, text, right in zip(plain_arguments, values, declared, answer, strict=True):
        is_input = as_scalar(value) is not None or re.search(r"\bconst\b.*\*", text, re.S)
        role = "in" if is_input and right is None else "inout"
        arguments.append(replace(argument, mark=Marked(value, role, is_fixed=True)))
    return arguments


def in_memory_order(array: Any, like: object) -> Any:
    """Kernel Tuner hands a kernel the bytes of an array in Fortran's order as they lie."""
    is_by_columns = isinstance(like, numpy.ndarray) and numpy.isfortran(like)
    return array.T if is_by_columns and array is not None else array


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Iterable[Any]],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Any = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Sequence[str] | None = None,
    defines: Any = None,
    log: Any = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: Any = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: Any = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: Any = None,
    parallel: Any = None,
    observers: Any = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: Any = None,
    seed: int | None = None,
) -> tuple[list[Json], Json]:
    """Returns a dict for each configuration, with its `time` in ms, and one about the run."""
    started = time.monotonic()
    unsupported = {
        "verify": verify,
        "platform": platform,
        "texmem_args": texmem_args,
        "compiler": compiler,
        "defines": defines is not None,
        "log": log,
        "iterations": iterations != 7,
        "cache": cache,
        "simulation_mode": simulation_mode,
        "parallel": parallel,
        "observers": observers,
        "objective": objective not in (None, "time"),
        "objective_higher_is_better": objective_higher_is_better,
        "objectives": objectives,
        f"lang={lang!r}": lang and lang.upper() not in LANGUAGES,
        "a list as kernel_source": isinstance(kernel_source, list),
        "smem_args other than size": set(smem_args or ()) - {"size"},
    }
    if names := [name for name, is_given in unsupported.items() if is_given]:
        raise refuse(", ".join(names))
    if answer is not None and len(answer) != len(arguments):
        raise Error("answer has one item for each argument, and None for those not to be compared")

    if answer is not None:
        answer = list(map(in_memory_order, answer, arguments))
    arguments = list(map(in_memory_order, arguments, arguments))

    params = plain(tune_params, "tune_params")
    options = search_options(strategy, strategy_options or {})
    options |= {"seed": seed, "gpus": device, "fresh": True}
    source, added, ties = (
        combine_sources(kernel_source, params)
        if callable(kernel_source)
        else (Source.read(kernel_source), {}, [])
    )
    keys = {
        "kernel_tuner": True,
        "params": params | added,
        "restrict": restrictions_of(restrictions or [], params) + ties,
        "options": with_absolute_paths(compiler_options or []),
        "shared": whole_number((smem_args or {}).get("size", 0), params),
        **launch_keys(params, problem_size, [grid_div_x, grid_div_y, grid_div_z], block_size_names),
    }
    constants = {name: Marked(value, is_fixed=True) for name, value in (cmem_args or {}).items()}
    args = guess_roles(source, kernel_name, arguments, answer or [None] * len(arguments), constants)
    call = tuning.Call(kernel_name, source, args, read_symbols(constants), keys, options)
    if answer is not None:
        keys["tolerance"] = {"rel": ALLCLOSE_RTOL, "abs": float(atol)}
        call = replace(call, answers=find_answers(list(answer), args))

    found = (run_with_no_answer if answer is None else tuning.run)(call).found
    if not found["best"]:
        raise tuning.explain_no_winner(found)
    if strategy in SEARCHES:
        found["warnings"].append(f"tune's own model search stood in for {strategy}")
    tuning.warn(
        found["warnings"]
        + kernel_tuner_results.failure_warnings(found)
        + tuning.checks_left_out(found)
    )

    results, env = kernel_tuner_results.convert(found, list(params), metrics or {})
    env |= {
        "compiler_options": compiler_options or [],
        "execution_time": 1000 * (time.monotonic() - started),
    }
    if not quiet:
        kernel_tuner_results.show(results, env, [*params, "time", *(metrics or {})], verbose)
    return results, env
