"""The rules of tournaments, as pure functions: levels, prizes, places, seats and balancing."""
