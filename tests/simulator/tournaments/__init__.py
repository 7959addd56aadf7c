"""Tournaments beside the cash games: what a seed draws, who plays, and what is checked."""
