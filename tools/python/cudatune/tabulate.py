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


def taking_a_mapping(function: Callable[..., Any], params: Params) -> Callable[[Choices], Any]:
    """A function takes one dict of all the params, or those that it needs by their names."""
    names = list(inspect.signature(function).parameters)
    if names and set(names) <= set(params):
        return lambda choices: function(*(choices[name] for name in names))
    if len(names) == len(params) > 1:
        return lambda choices: function(*choices.values())
    return function


def expression_of(function: Callable[..., Any], params: Params, kind: Callable[[Any], int]) -> str:
    """`kind` turns what the function returns into a whole number or a bool."""
    call = taking_a_mapping(function, params)

    def evaluate(choices: Choices) -> str:
        try:
            return str(kind(call(choices)))
        except ZeroDivisionError:  # it is no fault if a restriction rules these params out
            return "1 // 0"

    return tabulate(evaluate, params, join_expressions)
