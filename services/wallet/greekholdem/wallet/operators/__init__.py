"""Calling operators: their wallets, and their webhooks."""
