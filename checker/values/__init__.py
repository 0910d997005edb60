"""The kinds of value that an exercise may take and give, and how two encoded values are compared and shown."""
