"""Search wrong answers for their faults. A child that does this gives no marks, and holds no reference."""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

import cattrs

from coursekit.engine.key import key_from
from coursekit.engine.outcome import Outcome
from coursekit.engine.reach import reach
from coursekit.engine.search import locate


class Searches:
    def __init__(self, orders: Mapping[str, Mapping[str, Any]], report: Callable[..., None]) -> None:
        """`orders` are by the step at which each answer got its verdict."""
        self._waiting, self._report = dict(orders), report

    def make(self, step: str, function: Callable[..., Any]) -> None:
        if order := self._waiting.pop(step, None):
            key = key_from(order["key"])
            # Nothing can be proved of a function while an exercise that it calls is wrong.
            if not set(reach(function).names).intersection(order["failed"]):
                finding = locate(
                    key,
                    function,
                    cattrs.structure(order["outcomes"], list[Outcome]),
                    order["mistakes"],
                    order["passed"],
                )
                self._report(found=key.name, finding=finding and asdict(replace(finding, mend=())))
            if not self._waiting:
                self._report(finished=True)
                os._exit(0)
