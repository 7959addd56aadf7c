"""Moves old history out of the way: into segments, and from there to the archive."""
