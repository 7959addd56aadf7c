"""The dealer service: it seals, cuts and deals, and is the only holder of undealt cards."""
