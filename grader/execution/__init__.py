"""Run students' code in other processes, within limits. protocol.py has all that passes between the two sides."""
