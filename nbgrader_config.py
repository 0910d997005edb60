"""Makes this folder an ordinary nbgrader course. Add settings of your own below."""

from grader.stock import configure_course

c = get_config()  # noqa: F821
configure_course(c, __file__)
