"""Converts between the protobuf contracts and the pure libraries, which know nothing of them."""
