"""Call an answer on one of a task's cases."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from checker.backends import loaded_backends
from checker.codec import decode, encode
from checker.outcome import Encoded, Task
from checker.reach import namespace_of
from checker.values.digests import Digests
from checker.values.scripts import Script, play


def arguments_for(answer: object, case: list[Encoded]) -> list[Any]:
    """Fresh arguments, whose classes are those of the answer's own notebook."""
    return decode(case, namespace_of(answer))


def result_of(answer: Callable[..., Any], arguments: Sequence[Any], task: Task, number: int) -> Encoded:
    """The encoded result on the case with this number."""
    digests = Digests(task.grids[number]) if task.grids else None
    with randomness_for(task, number):
        return encode(call(answer, arguments, task, number), most_items=task.most_items, digests=digests)


def call(answer: Callable[..., Any], arguments: Sequence[Any], task: Task, number: int) -> Any:
    """What the answer gives. For a script, or for several calls, that is an iterator, and nothing has run yet."""

    def call_once() -> Any:
        is_a_script = len(arguments) == 1 and isinstance(arguments[0], Script)
        return play(arguments[0], answer) if is_a_script else answer(*arguments)

    calls = task.calls[number] if task.calls else 0
    return (call_once() for _ in range(calls)) if calls > 1 else call_once()


@contextmanager
def randomness_for(task: Task, number: int) -> Iterator[None]:
    """A block in which a case that has a predicate gets the same random numbers every time, so that marks repeat."""
    if not task.calls or not task.calls[number]:
        yield
        return
    with seeded(task.seed + number):
        yield


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """A block in which each library's own random numbers start from this seed."""
    with keeping_state():
        for backend in loaded_backends():
            backend.seed(seed)
        yield


@contextmanager
def keeping_state() -> Iterator[None]:
    """A block after which the notebook's cells get the random numbers and defaults that they would have got."""
    with ExitStack() as stack:
        for backend in loaded_backends():
            stack.enter_context(backend.keeping_state())
        yield
