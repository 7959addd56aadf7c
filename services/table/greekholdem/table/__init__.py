"""The table service: owns tables, keeps their logs, and streams them to whoever may watch."""
