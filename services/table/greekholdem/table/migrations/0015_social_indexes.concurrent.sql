-- A build that was cut short leaves an invalid index.
DROP INDEX CONCURRENTLY IF EXISTS names_by_look_alike_key;
CREATE INDEX CONCURRENTLY names_by_look_alike_key ON names USING gin (look_alike_keys)
    WITH (fastupdate = off);
DROP INDEX CONCURRENTLY IF EXISTS names_without_keys;
CREATE INDEX CONCURRENTLY names_without_keys ON names (player_id)
    WHERE keyed_name IS DISTINCT FROM name;
DROP INDEX CONCURRENTLY IF EXISTS rosters_by_waiter;
CREATE INDEX CONCURRENTLY rosters_by_waiter ON rosters USING gin (waiter_ids)
    WITH (fastupdate = off);
