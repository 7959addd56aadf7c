-- For a player's or an operator's page. A build that was cut short leaves an invalid index.
DROP INDEX CONCURRENTLY IF EXISTS accounts_by_player;
CREATE INDEX CONCURRENTLY accounts_by_player ON accounts (player_id);

DROP INDEX CONCURRENTLY IF EXISTS adjustments_by_player;
CREATE INDEX CONCURRENTLY adjustments_by_player ON adjustments (player_id, id);

DROP INDEX CONCURRENTLY IF EXISTS rake_awaiting_by_player;
CREATE INDEX CONCURRENTLY rake_awaiting_by_player ON rake_by_player (player_id);

DROP INDEX CONCURRENTLY IF EXISTS calls_by_operator;
CREATE INDEX CONCURRENTLY calls_by_operator ON calls (operator, position);
