"""Table chat. It shares no log, stream or database connection with play."""
