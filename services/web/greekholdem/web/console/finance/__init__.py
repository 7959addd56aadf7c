"""Money: adjustments, the ledger, reports, rewards and operators."""
