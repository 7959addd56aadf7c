"""The wallet service: an append-only double-entry ledger in integer minor units."""
