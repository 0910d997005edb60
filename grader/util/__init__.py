"""General code, which knows nothing of grading."""
