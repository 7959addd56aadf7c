"""The settlement service: takes the tables' outbox to the wallet and the dealer."""
