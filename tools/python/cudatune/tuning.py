"""tune(): turns a call into a spec and a command line, and runs that."""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cudatune import engine, store
from cudatune.arguments import (
    Argument,
    buffers_of,
    choose_names,
    declared_parameters,
    read_arguments,
    read_symbols,
    refuse_overlap,
    spec_entry,
)
from cudatune.arrays import HOST, Array, pieces_of
from cudatune.engine import Json
from cudatune.errors import Error, NoWinner
from cudatune.keywords import command_words, plain, spec_keys, with_axes
from cudatune.launching import Code, Launcher, Parameter, Step
from cudatune.reference import Server, find_answers, require_every_answer
from cudatune.result import Result, StrPath, row_of
from cudatune.run_files import RunFiles
from cudatune.source import Source

SHOWN_CAUSES = 4
NO_REFERENCE = "with no reference, a fault that most configurations share passes"


@dataclass(frozen=True)
class Call:
    kernel: str
    source: Source
    args: Sequence[Argument]
    symbols: Sequence[Argument]
    keys: Json  # of the spec
    options: Json  # of the command
    function: Callable[..., object] | None = None
    answers: Mapping[str, Array] | None = None

    @property
    def name(self) -> str:
        return "_".join(re.findall(r"\w+", self.kernel, re.A))[:60] or "kernel"

    @property
    def args_and_symbols(self) -> list[Argument]:
        return [*self.args, *self.symbols]


def make_spec(call: Call) -> Json:
    spec: Json = {} if "steps" in call.keys else {"kernel": call.kernel}
    spec |= {"source": str(call.source.file(call.name)), **call.keys}
    spec["options"] = [*spec.get("options", []), *call.source.options()]
    spec["args"] = [spec_entry(each) for each in call.args]
    spec["symbols"] = [spec_entry(each) for each in call.symbols]
    if call.function:
        spec["reference"] = {"socket": store.SOCKET}
    elif call.answers is not None:
        answered = [each for each in call.args_and_symbols if each.name in call.answers]
        spec["reference"] = {"files": {each.name: {"given": each.answer_file} for each in answered}}
    return spec


def folder_for(call: Call, spec: Json) -> Path:
    """Calls share one if they differ only in the arrays' contents and in the reference."""
    shapes = [array.shape for _, array in buffers_of(call.args_and_symbols)]
    options = {name: value for name, value in call.options.items() if name not in ("fresh", "gpus")}
    without_reference = {key: value for key, value in spec.items() if key != "reference"}
    return store.folder_for(json.dumps([without_reference, shapes, options], sort_keys=True))


class Run(NamedTuple):
    found: Json  # by --json
    files: RunFiles | None  # if there is a winner


def run(call: Call) -> Run:
    spec = make_spec(call)
    folder = folder_for(call, spec)
    buffers = buffers_of(call.args_and_symbols)
    devices = [array.device for _, array in buffers if array.device != HOST]
    device = devices[0] if devices else None
    options = {"gpus": device} | call.options
    with store.giving(folder) as given:
        store.replace_text(folder / f"{call.name}.json", json.dumps(spec, indent=2))
        for argument, array in buffers:
            if argument.mark.role != "out":
                given.add_file(argument.data_file, pieces_of(array))
            if call.answers and argument.name in call.answers:
                given.add_file(argument.answer_file, pieces_of(call.answers[argument.name]))
        shared = device if options["gpus"] == device else None
        server = Server(call.function, call.args, call.symbols, shared) if call.function else None
        listener = (given.listen(), server.answer) if server else None
        found = engine.tune(folder, f"{call.name}.json", command_words(options), listener)
        return Run(
            found, RunFiles.read(folder, spec, call.source, found) if found["best"] else None
        )


def explain_no_winner(found: Json) -> NoWinner:
    trials = found["trials"]
    causes = Counter(trial.get("cause") for trial in trials)
    examples = {trial.get("cause"): trial for trial in reversed(trials)}
    lines = [
        f"{count} {examples[cause]['status']}, such as: {examples[cause].get('reason')}"
        for cause, count in causes.most_common(SHOWN_CAUSES)
    ]
    heading = "no configuration passed" if trials else "no configuration is legal"
    details = [found["compile_log"]] if "compile_log" in found else lines + found["warnings"]
    return NoWinner("\n".join([heading, *details]), [row_of(trial) for trial in trials])


def make_launcher(call: Call, found: Json, code: Json) -> Launcher:
    names = [each.name for each in call.args]
    steps = [
        Step(
            kernel,
            [*map(names.index, keys.get("args", names))],
            shape,
            keys.get("cooperative", False),
        )
        for kernel, keys, shape in zip(
            code["kernels"],
            call.keys.get("steps", [call.keys]),
            found["best"].get("steps", [found["best"]]),
            strict=True,
        )
    ]
    symbols = {
        code["symbols"][symbol.name]: array.library.to_host(array).tobytes()
        for symbol, array in buffers_of(call.symbols)
        if symbol.name in code["symbols"]
    }
    compiled = Code(bytes.fromhex(code["cubin"]), found["device"], steps, symbols)
    return Launcher(compiled, [Parameter.of(each) for each in call.args])


def checks_left_out(found: Json) -> list[str]:
    """The command's summary says these, and so they are not among its warnings."""
    notes = []
    if found["accesses"] != "traced":
        notes.append(
            f"races between blocks and stray accesses were not traced: {found.get('accesses_note')}"
        )
    elif "accesses_note" in found:
        notes.append(found["accesses_note"])
    if found["races"] == "not checked":
        notes.append(f"races in shared memory were not checked: {found.get('races_note')}")
    return notes


def warn(messages: Iterable[str]) -> None:
    """At the line that called tune() or tune_kernel()."""
    for message in messages:
        warnings.warn(message, stacklevel=3)


def is_spec_reference(reference: object) -> bool:
    return isinstance(reference, Mapping) and any(
        isinstance(each, str) for each in reference.values()
    )


def tune(
    source: StrPath,
    kernel: str,
    args: Sequence[object] | Mapping[str, object],
    *,
    reference: object = None,
    symbols: Mapping[str, object] | None = None,
    configs: StrPath | None = None,
    **keywords: Any,
) -> Result:
    """Verifies and times the kernel's launches on copies of `args`, and returns the fastest.

    `source` is CUDA text or a path. Arrays are inputs unless they are wrapped in out(), inout() or
    scratch(). `reference` is a function of the arguments that returns the right outputs by their
    position, or those outputs themselves. The other keywords are a spec's keys, such as `threads`
    and `params`, and the command's options, such as `budget`.
    """
    code = Source.read(source)
    symbols = symbols or {}
    if isinstance(args, Mapping):
        names, args = list(args), list(args.values())
    elif isinstance(args, list | tuple):
        names = choose_names(declared_parameters(code.text, kernel, len(args)), list(symbols))
    else:
        raise Error("args is a list of the kernel's arguments, or a dict of them by name")
    arguments, variables = read_arguments(names, args), read_symbols(symbols)
    everything = arguments + variables
    refuse_overlap(arguments)
    if not any(each.is_output for each in everything):
        raise Error("no array is an output; wrap one in cudatune.out() or cudatune.inout()")

    keys, options = spec_keys(keywords)
    function = reference if callable(reference) else None
    answers = None
    if is_spec_reference(reference):
        keys["reference"] = with_axes(plain(reference, "reference"))
        if "source" in keys["reference"]:
            keys["reference"]["source"] = os.path.abspath(keys["reference"]["source"])
    elif reference is not None and not function:
        answers = find_answers(reference, everything)
        require_every_answer(answers, everything)

    call = Call(kernel, code, arguments, variables, keys, options, function, answers)
    found, files = run(call)
    if "baseline" in found and found["baseline"]["status"] != "ok":
        found["warnings"].insert(0, f"the baseline fails: {found['baseline']['reason']}")
    if not files:
        raise explain_no_winner(found)
    found["warnings"] += checks_left_out(found)
    if reference is None:
        found["warnings"].append(NO_REFERENCE)
    result = Result(found, files, make_launcher(call, found, found.pop("code")))
    warn(result.warnings)
    if configs is not None:
        result.write_config(configs)
    return result
