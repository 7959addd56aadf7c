-- Unique names.

ALTER TABLE site ADD unique_names boolean NOT NULL DEFAULT false;

-- The keys are those of `keyed_name`. It is not `name` in a row that an earlier version wrote.
ALTER TABLE names ADD look_alike_keys bigint[], ADD keyed_name text;

-- No unique index can do this, since names that were stored before the rule may be alike.
-- The locks last until the caller's statement commits, so of two that race, one sees the other.
CREATE FUNCTION name_is_free(player text, wanted bigint[])
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    slot integer;
BEGIN
    FOR slot IN SELECT DISTINCT key >> 32 FROM unnest(wanted) AS key ORDER BY 1 LOOP
        PERFORM pg_advisory_xact_lock('names'::regclass::oid::integer, slot);
    END LOOP;
    -- Counted, since EXISTS would tempt the planner to scan the table for an early match.
    RETURN (SELECT count(*) = 0 FROM names WHERE look_alike_keys && wanted AND player_id <> player);
END $$;

-- Private tables.

ALTER TABLE site ADD max_hosted_tables integer NOT NULL DEFAULT 0;

-- Those that players open. A row is written just before its table, so a retry opens the same one.
CREATE TABLE hosted_tables (
    table_id    text PRIMARY KEY,
    host_id     text NOT NULL,
    code        text NOT NULL UNIQUE,
    config      bytea NOT NULL,  -- TableConfig
    request     bytea NOT NULL UNIQUE,
    fingerprint bytea NOT NULL,
    time_ms     bigint NOT NULL
);
CREATE INDEX hosted_tables_by_host ON hosted_tables (host_id, time_ms);

CREATE TABLE guests (
    table_id   text NOT NULL,
    player_id  text NOT NULL,
    invited_by text NOT NULL,
    time_ms    bigint NOT NULL,
    removed    boolean NOT NULL DEFAULT false,  -- The table's code then does not bring them back.
    position   bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (table_id, player_id)
);
CREATE INDEX guests_by_player ON guests (player_id, position);
CREATE INDEX guests_by_table ON guests (table_id, position) WHERE NOT removed;

-- These two lock until the caller's statement commits, so that no race passes a limit.
CREATE FUNCTION may_host(host text, most_open bigint, most_lately bigint, since_ms bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('hosted_tables'::regclass::oid::integer, hashtext(host));
    RETURN (
        -- One that has no lease is about to be opened, unless its request was given up long ago.
        SELECT count(*) FILTER (WHERE coalesce(NOT closed, time_ms > since_ms)) < most_open
           AND count(*) FILTER (WHERE time_ms > since_ms) < most_lately
        FROM hosted_tables LEFT JOIN leases USING (table_id) WHERE host_id = host
    );
END $$;

CREATE FUNCTION has_room_for_guests(wanted text, players text[], most bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('guests'::regclass::oid::integer, hashtext(wanted));
    RETURN most >= cardinality(players) + (
        SELECT count(*) FROM guests WHERE table_id = wanted AND NOT removed AND player_id <> ALL(players)
    );
END $$;

-- Chat. No commit of a table touches these.

ALTER TABLE site ADD chat boolean NOT NULL DEFAULT false;

CREATE TABLE chat_messages (
    message_id  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_id    text NOT NULL,
    player_id   text NOT NULL,
    author      text NOT NULL,  -- the player's id, or their alias
    text        text NOT NULL,
    time_ms     bigint NOT NULL,
    request     bytea NOT NULL UNIQUE,
    fingerprint bytea NOT NULL,
    removed_by  text
);
CREATE INDEX chat_messages_by_table ON chat_messages (table_id, message_id);
CREATE INDEX chat_messages_by_player ON chat_messages (player_id, message_id);

CREATE TABLE chat_mutes (
    player_id text NOT NULL,
    author    text NOT NULL,
    time_ms   bigint NOT NULL,
    position  bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (player_id, author)
);

CREATE TABLE chat_bars (
    player_id text PRIMARY KEY,
    until_ms  bigint,  -- null until it is lifted
    reason    text NOT NULL,
    barred_by text NOT NULL,
    time_ms   bigint NOT NULL,
    position  bigserial UNIQUE  -- taken anew with each bar
);

-- Each rises with any change to one table's messages, or to one player's mutes. So a node that
-- Redis has told nothing reads one small row for each, and not the lists.
CREATE TABLE chat_versions (
    kind    text NOT NULL,  -- the name of the table that has changed
    key     text NOT NULL,
    version bigint NOT NULL DEFAULT 1,
    PRIMARY KEY (kind, key)
) WITH (fillfactor = 70);

CREATE FUNCTION raise_chat_version() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO chat_versions VALUES (TG_TABLE_NAME, to_jsonb(coalesce(NEW, OLD)) ->> TG_ARGV[0])
    ON CONFLICT (kind, key) DO UPDATE SET version = chat_versions.version + 1;
    RETURN NULL;
END $$;
CREATE TRIGGER versioned AFTER INSERT OR UPDATE OR DELETE ON chat_messages
    FOR EACH ROW EXECUTE FUNCTION raise_chat_version('table_id');
CREATE TRIGGER versioned AFTER INSERT OR DELETE ON chat_mutes
    FOR EACH ROW EXECUTE FUNCTION raise_chat_version('player_id');

-- It locks until the caller's statement commits, so the limit holds across nodes.
CREATE FUNCTION within_chat_rate(player text, most bigint, since_ms bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('chat_messages'::regclass::oid::integer, hashtext(player));
    RETURN most > (SELECT count(*) FILTER (WHERE time_ms > since_ms) FROM (
        SELECT time_ms FROM chat_messages WHERE player_id = player ORDER BY message_id DESC LIMIT most
    ) AS latest);
END $$;

-- A player's own tables.

ALTER TABLE rosters ADD waiter_ids text[] NOT NULL DEFAULT '{}';

-- Tokens that have signed out of the pages, by their hashes.

CREATE TABLE sign_outs (
    token_hash   bytea PRIMARY KEY,
    refresh_hash bytea,
    expires_at   timestamptz NOT NULL
);
CREATE INDEX sign_outs_by_refresh_hash ON sign_outs (refresh_hash) WHERE refresh_hash IS NOT NULL;
CREATE INDEX sign_outs_by_expiry ON sign_outs (expires_at);
