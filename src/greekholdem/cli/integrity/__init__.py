"""Commands for the staff who look for cheats."""
