-- A file is listed before it is written, so that a crash leaves none that is unknown.
CREATE TABLE archive_files (
    file_id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name        text NOT NULL,
    location    text NOT NULL,
    file_sha256 bytea,  -- This and the next are null until the file has been read back.
    first_start bigint
);
CREATE INDEX archive_files_unfinished ON archive_files (file_id) WHERE file_sha256 IS NULL;

-- A run of one table's hands: first listed, then packed into `body`, and then moved to the archive.
-- A table's latest hand is never among them.
CREATE TABLE segments (
    table_id      text COLLATE "C" NOT NULL,
    first_hand    bigint NOT NULL,
    last_hand     bigint NOT NULL,
    last_began_at timestamptz,  -- This and the rest are null until it is packed.
    size          integer,
    sha256        bytea,
    body          bytea,  -- DealSegment, compressed by zlib
    file_id       bigint REFERENCES archive_files,
    start         bigint,  -- in that file, once it has been read back
    PRIMARY KEY (table_id, last_hand),
    UNIQUE (table_id, first_hand)  -- Of two that pack at once, one fails.
);
CREATE INDEX segments_by_time ON segments (table_id, last_began_at);
CREATE INDEX segments_being_packed ON segments (table_id) WHERE sha256 IS NULL;
CREATE INDEX segments_being_archived ON segments (file_id) WHERE start IS NULL AND file_id IS NOT NULL;
ALTER TABLE segments ALTER body SET STORAGE EXTERNAL;

-- The tables are still append-only for any statement. Only the trigger below removes a row, and
-- only in the statement that records where it now is.
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND pg_trigger_depth() > 1 THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END $$;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON archive_files
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON segments
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE FUNCTION remove_packed_rows() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM seals
    WHERE table_id = NEW.table_id AND hand BETWEEN NEW.first_hand AND NEW.last_hand;
    DELETE FROM outcomes
    WHERE table_id = NEW.table_id AND hand BETWEEN NEW.first_hand AND NEW.last_hand;
    DELETE FROM closings
    WHERE table_id = NEW.table_id AND hand BETWEEN NEW.first_hand AND NEW.last_hand;
    RETURN NULL;
END $$;
CREATE TRIGGER packed AFTER UPDATE OF sha256 ON segments
    FOR EACH ROW WHEN (NEW.sha256 IS NOT NULL) EXECUTE FUNCTION remove_packed_rows();

-- This takes over from the primary keys for the rows that have gone, so no hand gets a second seal,
-- cut or closing. An insert that met the removal has waited for it, and so sees its segment here.
CREATE FUNCTION refuse_packed() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT SET enable_seqscan = off AS $$
BEGIN
    IF EXISTS (
        SELECT FROM added, LATERAL (
            SELECT FROM segments WHERE table_id = added.table_id AND last_hand >= added.hand LIMIT 1
        ) AS packed
    ) THEN
        RAISE restrict_violation USING MESSAGE = 'the hand is packed';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER not_packed AFTER INSERT ON seals REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_packed();
CREATE TRIGGER not_packed AFTER INSERT ON outcomes REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_packed();
CREATE TRIGGER not_packed AFTER INSERT ON closings REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_packed();
