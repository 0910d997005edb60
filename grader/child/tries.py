"""Try each exercise wherever a student's `check` could have passed, and no more often than something has changed."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from coursekit.engine.observe import observe
from coursekit.engine.outcome import Task
from grader.child import MOST_TRIES
from grader.child.references import References
from grader.child.searches import Searches


class Tries:
    def __init__(
        self,
        job: dict[str, Any],
        namespace: dict[str, Any],
        needs: Mapping[str, set[str]],
        references: References,
        report: Callable[..., None],
    ) -> None:
        self._tasks, self._passed_over = job["tasks"], set(job["passed_over"])
        self._namespace, self._needs, self._references, self._report = namespace, needs, references, report
        self._searches = Searches(job["searches"], report) if job["searches"] else None
        self._seen: dict[str, list[object]] = {}  # what the names that it needs held at its last try
        self._stirred: set[str] = set()
        self._count: Counter[str] = Counter()
        self.defined_in: dict[str, int] = {}  # the cell that last bound each exercise's name

    def stir(self) -> None:
        """Code has run that may have changed anything, in ways that no name shows."""
        self._stirred = set(self._tasks)

    def after_cell(self) -> None:
        for name, task in self._tasks.items():
            if not isinstance(task, str) and self._rebound(name):
                self.at_check(name)

    def at_check(self, name: str, function: object = None) -> None:
        if self._count[name] < MOST_TRIES:
            self._try(name, function)

    def at_end(self) -> None:
        for name in self._tasks:
            self._try(name)

    def _try(self, name: str, function: object = None) -> None:
        task, own = self._tasks.get(name), self._namespace.get(name)
        function = function or own
        if task is None or not (isinstance(task, str) or callable(function)):
            return
        if function is own and name not in self._stirred and not self._rebound(name) and not isinstance(task, str):
            return
        self._stirred.discard(name)
        self._seen[name] = self._values(name) if function is own else []
        self._count[name] += 1
        if (step := f"{name}@{self._count[name]}") in self._passed_over or name in self._passed_over:
            return
        self._report(step=step)
        self._references.called.clear()
        with suppress(Exception):  # the notebook may have patched what `observe` needs, until it is put back
            if self._searches:
                self._searches.make(step, function)  # type: ignore[arg-type]
                return
            if isinstance(task, str):
                found: dict[str, Any] = {"error": self._test(task)}
            else:
                found = {"outcomes": observe(function, Task(**task))}  # type: ignore[arg-type]
            called = sorted(self._references.called)
            self._report(result=name, at=step, cell=self.defined_in.get(name), called=called, **found)

    def _test(self, source: str) -> str:
        """An instructor's plain test. Only the error's kind comes back, since its text may be hidden."""
        try:
            exec(compile(self._namespace["get_ipython"]().parse(source)[0], "<test>", "exec"), self._namespace)
        except BaseException as error:
            return f"The test stopped with {type(error).__name__}."
        return ""

    def _values(self, name: str) -> list[object]:
        return [self._namespace.get(one) for one in self._needs[name]]

    def _rebound(self, name: str) -> bool:
        return list(map(id, self._seen.get(name, []))) != list(map(id, self._values(name)))
