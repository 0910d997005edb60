"""Makes this folder an ordinary nbgrader course."""

from grader.stock import configure

c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "cbow"
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "notebooks"
# notebooks/ is there from the start, and nbgrader would take that to mean its gradebook is filled too.
c.GenerateAssignment.force = True
configure(c, __file__)
