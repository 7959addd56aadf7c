"""A tournament's one writer: a table with no seats, which so has a log, a lease and an outbox.

It allows each of its tables one hand at a time, and learns the stacks when that hand has ended.
So it moves players only between hands, and holds every table for a break, a pause or a round of
hand-for-hand play simply by saying nothing.
"""
