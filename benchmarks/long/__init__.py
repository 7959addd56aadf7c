"""`make bench-long`: latency, growth, endurance and overload. Each gives a dict of figures."""
