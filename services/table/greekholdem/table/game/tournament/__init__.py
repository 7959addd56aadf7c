"""A tournament's table: it seats whom its director says, and plays one hand at a time."""
