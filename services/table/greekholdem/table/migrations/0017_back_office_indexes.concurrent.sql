-- For searches, queues and a player's export. A build that was cut short leaves an invalid index.
DROP INDEX CONCURRENTLY IF EXISTS names_by_start;
CREATE INDEX CONCURRENTLY names_by_start ON names ((folded(name) COLLATE "C"), player_id);

DROP INDEX CONCURRENTLY IF EXISTS names_by_last_word;
CREATE INDEX CONCURRENTLY names_by_last_word ON names ((last_word(name) COLLATE "C"), player_id);

DROP INDEX CONCURRENTLY IF EXISTS tables_by_name;
CREATE INDEX CONCURRENTLY tables_by_name ON tables ((folded(name) COLLATE "C"), position);

DROP INDEX CONCURRENTLY IF EXISTS tables_unnamed;
CREATE INDEX CONCURRENTLY tables_unnamed ON tables (position) WHERE name IS NULL;

DROP INDEX CONCURRENTLY IF EXISTS staff_log_by_target;
CREATE INDEX CONCURRENTLY staff_log_by_target ON staff_log (target_of(action));

DROP INDEX CONCURRENTLY IF EXISTS flags_by_second;
CREATE INDEX CONCURRENTLY flags_by_second ON flags (second_id);

DROP INDEX CONCURRENTLY IF EXISTS flags_open;
CREATE INDEX CONCURRENTLY flags_open ON flags (flag_id) WHERE verdict IS NULL;

DROP INDEX CONCURRENTLY IF EXISTS chip_flows_by_second;
CREATE INDEX CONCURRENTLY chip_flows_by_second ON chip_flows (second_id);

DROP INDEX CONCURRENTLY IF EXISTS revocations_by_subject;
CREATE INDEX CONCURRENTLY revocations_by_subject ON revocations (subject);
