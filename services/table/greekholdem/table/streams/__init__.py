"""The reading side of a node: from committed events to the streams of those who may see them."""
