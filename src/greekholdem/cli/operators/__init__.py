"""Commands for operators' own wallets, and for their webhooks."""
