"""The stages that the commands in `grader.pipeline` are lists of: taking_in, marking, scoring and storing.

Whatever needs nbgrader is imported where it is used. That takes a second, which a wrong call must not wait for.
"""
