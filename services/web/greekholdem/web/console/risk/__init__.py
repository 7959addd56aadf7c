"""Cheating: cases, flags and linked players."""
