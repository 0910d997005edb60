"""The side that runs students' code. It never imports an exercise, so it holds no answers."""
