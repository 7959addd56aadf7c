"""The tests for cheating. They are pure: hands go in, and findings come out.

Each keeps a few counts for a player and a score for a pair, so a hand costs the same however much
has been played. docs/integrity.md gives each test's reasoning, and its measured error rates.
"""
