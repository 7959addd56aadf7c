"""Tournaments and their templates."""
