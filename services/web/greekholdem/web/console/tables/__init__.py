"""Cash tables, their hands and templates, and the switches for the whole site."""
