-- Who may sit where.

ALTER TABLE site ADD max_tables integer NOT NULL DEFAULT 0,
    ADD own_hands_only boolean NOT NULL DEFAULT false;

-- Each change to a link group takes the next version under this row's lock. So versions are
-- committed in order, and a node can ask for all since the last that it saw.
CREATE TABLE link_version (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    version      bigint NOT NULL DEFAULT 0
);
INSERT INTO link_version DEFAULT VALUES;

CREATE TABLE link_groups (
    group_id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    player_ids text[] NOT NULL,  -- empty once it has ended
    reason     text NOT NULL,
    added_by   text NOT NULL,
    time_ms    bigint NOT NULL,
    request    bytea NOT NULL UNIQUE,
    version    bigint NOT NULL UNIQUE
);
CREATE INDEX link_groups_by_player ON link_groups USING gin (player_ids) WITH (fastupdate = off);

-- The players whose tokens have carried each hash of a device or an address.
CREATE TABLE token_hashes (
    kind       text NOT NULL,
    hash       text NOT NULL,
    player_ids text[] NOT NULL,
    position   bigserial,  -- taken anew with each player
    PRIMARY KEY (kind, hash)
);
CREATE INDEX token_hashes_shared ON token_hashes (position) WHERE cardinality(player_ids) > 1;
CREATE INDEX token_hashes_by_player ON token_hashes USING gin (player_ids) WITH (fastupdate = off);

-- These two are written by a cash table's commits. An owner's first commit writes its roster whole.
CREATE TABLE rosters (
    table_id   text PRIMARY KEY,
    player_ids text[] NOT NULL
);
CREATE INDEX rosters_by_player ON rosters USING gin (player_ids) WITH (fastupdate = off);

CREATE TABLE aliases (
    table_id  text NOT NULL,
    alias     text NOT NULL,
    player_id text NOT NULL,
    secret    bytea NOT NULL,
    PRIMARY KEY (table_id, alias)
);
CREATE INDEX aliases_by_player ON aliases (player_id);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON aliases
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Counts toward a player's tables from before their request is judged until that is committed.
CREATE TABLE seat_reservations (
    player_id  text NOT NULL,
    table_id   text NOT NULL,
    expires_at timestamptz NOT NULL,  -- in case the table's owner dies
    PRIMARY KEY (player_id, table_id)
);

CREATE FUNCTION reserve_seat(player text, wanted text, most bigint, lasts_s double precision)
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('seat_reservations'::regclass::oid::integer, hashtext(player));
    DELETE FROM seat_reservations WHERE player_id = player AND expires_at < now();
    -- One statement, since a commit turns a reservation into a place on a roster.
    IF most <= (SELECT count(*) FROM (
        SELECT table_id FROM rosters JOIN leases USING (table_id)
        WHERE player_ids @> ARRAY[player] AND NOT closed
        UNION SELECT table_id FROM seat_reservations WHERE player_id = player
    ) AS theirs WHERE table_id <> wanted) THEN
        RETURN false;
    END IF;
    INSERT INTO seat_reservations VALUES (player, wanted, now() + make_interval(secs => lasts_s))
    ON CONFLICT (player_id, table_id) DO UPDATE SET expires_at = excluded.expires_at;
    RETURN true;
END $$;
