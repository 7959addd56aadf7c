"""The `greekholdem` command."""
