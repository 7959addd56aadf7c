"""The checks behind `greekholdem doctor`. They change nothing, and print no secret."""
