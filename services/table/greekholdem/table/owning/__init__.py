"""The writing side of a node: which tables it owns, and how their decisions become durable."""
