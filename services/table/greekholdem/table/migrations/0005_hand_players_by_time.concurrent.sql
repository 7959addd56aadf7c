-- Leads from a row of `hands` to its players. A build that was cut short leaves an invalid index,
-- and a large room may have built a valid one beforehand.
SELECT 'DROP INDEX CONCURRENTLY hand_players_by_end' FROM pg_index
WHERE indexrelid = to_regclass('hand_players_by_end') AND NOT indisvalid;
CREATE INDEX CONCURRENTLY IF NOT EXISTS hand_players_by_end ON hand_players (ended_ms);
