-- Old history is packed into segments, which may then move to the archive. No unique key loses its
-- force by that: a lease's `seq` only rises, so no commit can write a row of `log` again, and
-- `hands` stays whole.

-- Tables that have hands to pack, each with the last one that is in `rake_totals`.
CREATE TABLE packing_queue (
    table_id  text PRIMARY KEY,
    last_hand bigint NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE archiving (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    -- Encrypts the answers in segments, which are no business of the archive's readers.
    secret       bytea NOT NULL
        DEFAULT sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())),
    set_up_at    timestamptz NOT NULL DEFAULT now(),
    began_at     timestamptz NOT NULL DEFAULT now()  -- the last scheduled run
);
INSERT INTO archiving DEFAULT VALUES;

-- A file is listed before it is written, so that a crash leaves none that is unknown.
CREATE TABLE archive_files (
    file_id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name        text NOT NULL,
    location    text NOT NULL,
    file_sha256 bytea,  -- This and the next are null until the file has been read back.
    first_start bigint
);
CREATE INDEX archive_files_unfinished ON archive_files (file_id) WHERE file_sha256 IS NULL;

-- A run of one table's hands: their rows of `log`, and the answers of that time.
CREATE TABLE segments (
    table_id    text NOT NULL,
    after_seq   bigint NOT NULL,
    last_seq    bigint NOT NULL,
    removed_seq bigint NOT NULL,  -- `log` keeps the rows past this, for loading the table
    last_hand   bigint NOT NULL,
    ended_ms    bigint NOT NULL,  -- of its latest hand
    answer_keys bigint[] NOT NULL,  -- the first 8 bytes of each
    size        integer NOT NULL,
    sha256      bytea NOT NULL,
    file_id     bigint REFERENCES archive_files,
    start       bigint,  -- in that file, once it has been read back
    PRIMARY KEY (table_id, last_seq),
    UNIQUE (table_id, after_seq)  -- Of two that pack at once, one fails.
);
CREATE INDEX segments_by_answer ON segments USING gin (answer_keys) WITH (fastupdate = off);
CREATE INDEX segments_to_archive ON segments (ended_ms) WHERE file_id IS NULL;
CREATE INDEX segments_being_archived ON segments (file_id) WHERE start IS NULL AND file_id IS NOT NULL;

-- Most of the database's bytes, until they are archived. Partitions keep each part far below
-- PostgreSQL's limit of 32 TB for a table, and let several vacuums share the work.
CREATE TABLE segment_bodies (
    table_id text NOT NULL,
    last_seq bigint NOT NULL,
    body     bytea NOT NULL,  -- LogSegment, compressed by zlib
    PRIMARY KEY (table_id, last_seq)
) PARTITION BY HASH (table_id);
ALTER TABLE segment_bodies ALTER body SET STORAGE EXTERNAL;
DO $$ BEGIN
    FOR part IN 0..7 LOOP
        EXECUTE format(
            'CREATE TABLE segment_bodies_%s PARTITION OF segment_bodies'
            ' FOR VALUES WITH (MODULUS 8, REMAINDER %s)', part, part
        );
    END LOOP;
END $$;

-- The rows of `hand_players` for packed hands: one for each player, hour and segment.
CREATE TABLE packed_hand_players (
    player_id text NOT NULL,
    hour_ms   bigint NOT NULL,
    table_id  text NOT NULL,
    last_hand bigint NOT NULL,  -- the segment's
    currency  text NOT NULL,
    hands     bigint[] NOT NULL,
    ends_ms   bigint[] NOT NULL,
    rakes     bigint[] NOT NULL,
    PRIMARY KEY (player_id, hour_ms, table_id, last_hand)
);
CREATE INDEX packed_hand_players_by_time ON packed_hand_players (hour_ms);

-- History is still append-only for any statement. Only the two triggers below remove a row, and
-- only in the statement that records where it now is.
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND pg_trigger_depth() > 1 THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the % is append-only', TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON archive_files
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON segments
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON segment_bodies
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE FUNCTION remove_packed_rows() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM log WHERE table_id = NEW.table_id AND seq <= NEW.removed_seq;
    RETURN NULL;
END $$;
CREATE TRIGGER packed AFTER INSERT ON segments
    FOR EACH ROW EXECUTE FUNCTION remove_packed_rows();

CREATE FUNCTION remove_archived_body() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM segment_bodies WHERE table_id = NEW.table_id AND last_seq = NEW.last_seq;
    RETURN NULL;
END $$;
CREATE TRIGGER archived AFTER UPDATE OF start ON segments
    FOR EACH ROW WHEN (NEW.start IS NOT NULL) EXECUTE FUNCTION remove_archived_body();

-- Nothing is packed while a node that cannot read segments is live. One that can renews this with
-- its lease. It comes last, to hold its lock for the least time.
ALTER TABLE nodes ADD segments_until timestamptz NOT NULL DEFAULT '-infinity';
