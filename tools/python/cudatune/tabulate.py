"""Turns a Python function of the params into text that `tune` can evaluate by itself.

The function is run for each combination of the params that it reads, and no others. Its results
become a tree of conditions, in which branches that agree are joined.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from cudatune.errors import Error

MOST_CALLS = 1_000_000

Params = Mapping[str, Sequence[Any]]
Branches = Mapping[str, Sequence[Any]]  # for each text, the param's values that give it


class Unchosen(BaseException):
    """It is no Exception, so that the function cannot catch it by accident."""


class Choices(Mapping[str, Any]):
    def __init__(self, params: Params, chosen: Mapping[str, Any]) -> None:
        self.params, self.chosen = params, chosen

    def __getitem__(self, name: str) -> Any:
        if name in self.params and name not in self.chosen:
            raise Unchosen(name)
        return self.chosen[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.params)

    def __len__(self) -> int:
        return len(self.params)


def tabulate(
    function: Callable[[Choices], str], params: Params, join: Callable[[str, Branches], str]
) -> str:
    calls = count()
    if not all(isinstance(values, list) for values in params.values()):
        raise Error("beside a function of the params, each param's values must be a list")

    def expand(chosen: Mapping[str, Any]) -> str:
        if next(calls) == MOST_CALLS:
            raise Error(f"a function reads over {MOST_CALLS:,} combinations of the params")
        try:
            return function(Choices(params, chosen))
        except Unchosen as unchosen:
            [name] = unchosen.args
        branches: dict[str, list[Any]] = {}
        for value in params[name]:
            branches.setdefault(expand({**chosen, name: value}), []).append(value)
        return join(name, branches) if len(branches) > 1 else next(iter(branches))

    return expand({name: values[0] for name, values in params.items() if len(values) == 1})


def join_expressions(name: str, branches: Branches) -> str:
    *others, last = branches
    return f"({''.join(f'{text} if {name} in {branches[text]} else ' for text in others)}{last})"


def taking_a_mapping(restriction: Callable[..., Any], params: Params) -> Callable[[Choices], Any]:
    """A restriction takes the params that it needs by their names, or one dict of them all."""
    parameters = inspect.signature(restriction).parameters.values()
    names = [each.name for each in parameters if each.default is each.empty]
    if set(names) <= set(params):
        return lambda choices: restriction(*(choices[name] for name in names))
    if len(names) > 1:
        strangers = ", ".join(name for name in names if name not in params)
        raise Error(f"a restriction's function sees only the params, and not {strangers}")
    return restriction


def expression_of(
    function: Callable[[Any], Any], params: Params, kind: Callable[[Any], int]
) -> str:
    """`kind` turns what the function returns into a whole number or a bool."""

    def evaluate(choices: Choices) -> str:
        try:
            return str(kind(function(choices)))
        except ZeroDivisionError:  # it is no fault if a restriction rules these params out
            return "1 // 0"
        except Exception as failure:
            raise Error(
                f"a function of the params raised {failure!r} at {choices.chosen}"
            ) from failure

    return tabulate(evaluate, params, join_expressions)
