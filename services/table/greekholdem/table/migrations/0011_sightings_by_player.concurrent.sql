-- For a player's export and erasure. A build that was cut short leaves an invalid index.
DROP INDEX CONCURRENTLY IF EXISTS sightings_by_player;
CREATE INDEX CONCURRENTLY sightings_by_player ON sightings (player_id);
