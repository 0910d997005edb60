"""The edits for pandas."""

from checker.backends.base import words
from checker.search.edits.tables import EditTable, Option

TABLE = EditTable(
    siblings=(
        words("sum mean median min max count size std var nunique"),
        words("idxmin idxmax"),
        words("head tail"),
        words("first last"),
        words("isna notna"),
        words("ffill bfill"),
        words("sort_values sort_index"),
        words("loc iloc"),
    ),
    options=(
        Option(words("sort_values sort_index rank"), "option", ("ascending=False",)),
        Option(words("reset_index"), "option", ("drop=True",)),
        Option(words("value_counts"), "option", ("normalize=True",)),
        Option(words("std var"), "option", ("ddof=0", "ddof=1")),
        Option(words("merge"), "option", ("how='left'", "how='outer'")),
    ),
    string_families=(("inner", "left", "right", "outer"),),
)
