"""Tournaments: their calls, and a player's entry, which follows them from table to table."""
