"""Breaks a running card room on a schedule, then judges it by what its clients saw."""
