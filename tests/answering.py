"""An answer whose source the search can find, as it can in a notebook."""

import textwrap

from benchmarks.answers import function_in
from checker.key import visible_key


def answer(name, body, before=""):
    head = f"def {name}({', '.join(visible_key(name).parameters)}):"
    return function_in(name, f"{before}\n{head}\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n")
