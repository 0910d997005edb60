"""A script: the case of an exercise whose answer is a class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple


class Line(NamedTuple):
    """One line of a script: a call of a method, or a look at an attribute."""

    name: str
    arguments: tuple[Any, ...] | None  # None for an attribute
    keywords: dict[str, Any]
    raises: str = ""  # the name of the exception that a right answer raises here


@dataclass(frozen=True)
class Remark:
    """What stands in a script's results for something that is no value."""

    text: str


class Script:
    """Make an object from these arguments, and then use it. The script's result is the list of what each line gave.

    `call` and `read` add a line and return the script, so that they can be chained.
    """

    def __init__(self, /, *arguments: Any, **keywords: Any) -> None:
        self.lines = [Line("__init__", arguments, keywords)]

    def call(self, method: str, /, *arguments: Any, raises: type[Exception] | None = None, **keywords: Any) -> "Script":
        """Call a method. With `raises`, a right answer raises that exception, and the script goes on."""
        self.lines.append(Line(method, arguments, keywords, raises.__name__ if raises else ""))
        return self

    def read(self, attribute: str) -> "Script":
        """Look at an attribute or a property."""
        self.lines.append(Line(attribute, None, {}))
        return self


def play(script: Script, answer: Callable[..., Any]) -> Iterator[Any]:
    """What each line gives. Lines run one at a time, so that a result is encoded before a later line can change it."""
    first, *others = script.lines
    subject = answer(*first.arguments or (), **first.keywords)
    for line in others:
        try:
            result = getattr(subject, line.name)
            if line.arguments is not None:
                result = result(*line.arguments, **line.keywords)
        except Exception as error:
            is_expected = any(base.__name__ == line.raises for base in type(error).__mro__)
            if not is_expected or isinstance(error, NotImplementedError):
                raise
            result = Remark(f"raises {line.raises}")
        yield Remark("the object itself") if result is subject else result
