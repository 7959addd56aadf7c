"""Measures the search for cheats on simulated rooms, and on recorded hands."""
