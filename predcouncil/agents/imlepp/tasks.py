"""Describe an experiment as tasks: calls of plain functions, whose results are stored and can be inputs.

    def plan(run: ExperimentRequest[ReadingTimeSettings]) -> Plan:
        text = read_book(...)  # Data is read and checked here, before any long work.
        model = Task("language model", train, text, run.settings.model)
        return {
            "full": [Task("full model", trial, model, seed, hub=True) for seed in run.seeds],
            "hub cut": [Task("hub cut", trial, model, seed, hub=False) for seed in run.seeds],
        }

`trial` is called in a sampler actor, with the arrays that `train` returned in the place of `model`. Equal
tasks are one task, in this experiment and in any other that uses the same folder.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from types import ModuleType
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from predcouncil.agents.imlepp.data import DataSets
from predcouncil.engines.devices import best_device
from predcouncil.schemas.record import Record, digest

S = TypeVar("S", bound=Record)

# What a task returned, as other tasks and the report receive it.
TaskResult = dict[str, NDArray[Any]]


class Task:
    """A call of a module's function that returns names for arrays, tensors, numbers or strings.

    Arguments are plain values, records, dataclasses, arrays, tables, tasks, or lists and dictionaries of
    these. Never a path: a worker may be on another machine. The key hashes their content, and `version`,
    which is raised when a change in the code would give another result. `name` is only for people. A
    function with a parameter `device` is given the worker's.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Mapping[str, Any]],
        /,
        *arguments: Any,
        version: int = 1,
        memory_gb: float = 1.0,
        **options: Any,
    ) -> None:
        self.name, self.function, self.memory_gb = name, function, memory_gb
        self.arguments, self.options = arguments, options
        call = (function.__module__, function.__name__, _hashable(arguments), _hashable(options))
        self.key = digest("imlepp", version, *call)
        self.inputs = list({each.key: each for each in _tasks_in((arguments, options))}.values())

    def call(self, result_of: Callable[["Task"], TaskResult]) -> "Call":
        """The call, with each task among its arguments replaced by its result."""
        return Call(
            self.function,
            _with_results(self.arguments, result_of),
            _with_results(self.options, result_of),
            self.key,
        )


# Each condition's trials: one for each seed in order, or a single one that all seeds share.
Plan = Mapping[str, Sequence[Task]]


@dataclass(frozen=True)
class ExperimentRequest(Generic[S]):
    """What the user asked of an experiment."""

    settings: S
    seeds: tuple[int, ...]
    data: DataSets


def settings_class(experiment: ModuleType) -> type[Record]:
    """The one class that an experiment's module defines whose name ends in Settings."""
    classes: dict[str, type[Record]] = dict(inspect.getmembers(experiment, inspect.isclass))
    [own] = [
        kind
        for name, kind in classes.items()
        if name.endswith("Settings") and kind.__module__ == experiment.__name__
    ]
    return own


@dataclass(frozen=True)
class Call:
    function: Callable[..., Mapping[str, Any]]
    arguments: Sequence[Any]
    options: Mapping[str, Any]
    key: str

    def perform(self, device: torch.device) -> TaskResult:
        # A draw from the global generator must not depend on what this worker did before.
        torch.manual_seed(int(self.key[:8], 16))
        wanted = {"device": device} if "device" in inspect.signature(self.function).parameters else {}
        return as_stored(self.function(*self.arguments, **wanted | dict(self.options)))


def sampler() -> Callable[[Call, Sequence[None]], list[TaskResult]]:
    """The worker of a sampler actor."""
    device = best_device()

    def work(call: Call, _: Sequence[None]) -> list[TaskResult]:
        # Chains amplify rounding, which varies with the threads, and those with what else is running.
        torch.set_num_threads(1)
        return [call.perform(device)]

    return work


def given(name: str, **arrays: Any) -> Task:
    """A task that passes data, such as human results, unchanged from the plan to the report."""
    return Task(name, as_stored, arrays)


def as_stored(result: Mapping[str, Any]) -> TaskResult:
    """Convert a task's result, such as a `state_dict()`, to arrays. Arrays of objects are refused."""
    stored = {
        name: value.numpy(force=True) if isinstance(value, torch.Tensor) else np.asarray(value)
        for name, value in result.items()
    }
    if ragged := [name for name, array in stored.items() if array.dtype.hasobject]:
        raise TypeError(f"only arrays of numbers or strings can be kept, and {ragged[0]!r} holds objects")
    return stored


def _hashable(value: Any) -> Any:
    """Convert a task's argument to something that `digest` can hash."""
    match value:
        case Task():
            return value.key
        case torch.Tensor() | np.generic():
            return _hashable(as_stored({"value": value})["value"])
        case np.ndarray() if not value.dtype.hasobject:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        case np.ndarray():
            return value.tolist()
        case pd.DataFrame() | pd.Series():
            return value.to_csv()
        case Mapping():
            return {str(key): _hashable(each) for key, each in value.items()}
        case list() | tuple():
            return [each if isinstance(each, str) else _hashable(each) for each in value]
        case _ if is_dataclass(value):
            return {each.name: _hashable(getattr(value, each.name)) for each in fields(value)}
    return value


def _tasks_in(value: Any) -> Iterator[Task]:
    if isinstance(value, Task):
        yield value
    elif type(value) in (list, tuple, dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _tasks_in(each)


def _with_results(value: Any, result_of: Callable[[Task], TaskResult]) -> Any:
    if isinstance(value, Task):
        return result_of(value)
    if type(value) is dict:
        return {key: _with_results(each, result_of) for key, each in value.items()}
    return (
        type(value)(_with_results(each, result_of) for each in value)
        if type(value) in (list, tuple)
        else value
    )
