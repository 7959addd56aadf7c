"""Opening tournaments, by request or by template, and what their readers get."""
