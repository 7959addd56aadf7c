"""Forms: their fields, and the changes that they make."""
