"""The cell that is running, where there is one: what happens when it ends, and when the student presses Stop."""

import sys
from collections.abc import Callable
from types import TracebackType
from typing import Any

_STOPPED = "Stopped. Run this cell again to start it afresh."


def current_shell() -> Any:
    """IPython's shell, or None in a script."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def when_the_cell_ends(action: Callable[[], object], *, only_if_it_fails: bool = False) -> bool:
    """Have something done once, at the end of this cell. It returns False in a script, which has no cells."""
    shell = current_shell()
    if shell is None:
        return False

    def at_the_end(result: Any) -> None:
        shell.events.unregister("post_run_cell", at_the_end)
        has_failed = result is None or not result.success
        if has_failed or not only_if_it_fails:
            action()

    shell.events.register("post_run_cell", at_the_end)
    return True


def shorten_stop() -> None:
    """Have Stop end any cell with one line, and no traceback. It is still an error, so queued cells do not run."""
    shell = current_shell()
    if shell is not None and set(shell.custom_exceptions) <= {KeyboardInterrupt}:
        shell.set_custom_exc((KeyboardInterrupt,), _show_one_line)


def _show_one_line(
    shell: Any, error_class: type, error: BaseException, traceback: TracebackType, tb_offset: int | None = None
) -> None:
    if not hasattr(error, "_render_traceback_"):
        vars(error)["_render_traceback_"] = lambda: [_STOPPED]
    shell.showtraceback((error_class, error, traceback))
