"""One player: their records, and what staff do for them."""
