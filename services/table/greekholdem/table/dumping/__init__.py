"""Looks for chips passed on purpose from one player to another."""
