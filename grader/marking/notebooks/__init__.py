"""Mark an nbgrader assignment. Here a test means what it means in a kernel, and stock nbgrader's rules give its mark.

grader.py      runs a program's notebooks
arranging.py   restores a copy's tests and locked cells
test_cells.py  turns a test's outputs into a mark, and into words that give no hidden test away
verdicts.py    gathers those, and the outputs that a marker sees
doubts.py      says where that mark may be wrong, and unreached.py where an answer never ran
rehearsal.py   grades the solution and the blank, before the class
"""
