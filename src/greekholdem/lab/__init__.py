"""Statistical evidence on the shuffles, for a test lab: samples, a battery and a report."""
