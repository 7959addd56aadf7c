"""The table service's SQL."""
