-- Leads from a row of `hands` to its players. A build that was cut short leaves an invalid index.
DROP INDEX CONCURRENTLY IF EXISTS hand_players_by_time;
CREATE INDEX CONCURRENTLY hand_players_by_time ON hand_players (ended_ms);
