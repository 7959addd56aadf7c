"""Fisher-Yates with rejection sampling: uniform bytes make every order equally likely."""

from collections.abc import Iterator


def shuffled(size: int, stream: Iterator[int]) -> bytes:
    """The numbers below `size`, at most 256, in the order that the stream's bytes pick."""
    order = bytearray(range(size))
    for last in range(size - 1, 0, -1):
        choices = last + 1
        # Bytes from here up would favour the low choices.
        limit = 256 - 256 % choices
        byte = next(stream)
        while byte >= limit:
            byte = next(stream)
        chosen = byte % choices
        order[last], order[chosen] = order[chosen], order[last]
    return bytes(order)
