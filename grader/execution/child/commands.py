"""Shell commands: the magics that run one, and the kinds that lose nothing by not being run."""

import re

SCRIPT_MAGICS = ("script", "sh", "bash", "perl", "ruby", "python", "python2", "python3", "pypy")  # each starts one

_INSTALLING = re.compile(r"\b(pip3?|conda|mamba|uv|apt|apt-get)\b")
_ONLY_PRINTS = re.compile(
    r"(nvidia-smi|ls|dir|pwd|cat|head|tail|date|free|df|which|python3? (-V|--version))\b[^>|;&\n]*"
)
_LONGEST_QUOTE = 60


def is_installing(command: str) -> bool:
    """Whether a command installs packages. What is not installed shows when it is imported."""
    return bool(_INSTALLING.search(command))


def only_prints(command: str) -> bool:
    return bool(_ONLY_PRINTS.fullmatch(command.strip()))


def not_run(command: str) -> str:
    """The clause that says that a command was refused."""
    return f"the command `{command.strip()[:_LONGEST_QUOTE]}` was not run"
