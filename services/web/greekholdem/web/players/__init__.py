"""The players' pages, and what their scripts look up."""
