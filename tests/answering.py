"""An answer whose source the search can find, as it can in a notebook."""

import textwrap

from support import ROOT

from benchmarks.answers import function_in, load
from checker.key import visible_key

LABELLED = ("course", "development", "held_out", "fresh", "two_faults", "fresh_two_faults", "project", "fresh_project")


def labelled_answers(name):
    return load(ROOT / "tests" / "answers" / f"{name}.toml")


def answer_source(name, body):
    head = f"def {name}({', '.join(visible_key(name).parameters)}):"
    return f"{head}\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


def answer(name, body, before=""):
    return function_in(name, f"{before}\n{answer_source(name, body)}")
