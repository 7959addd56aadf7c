-- Columns of type bytea hold protobuf messages, each named beside it.

CREATE TABLE tables (
    table_id    text PRIMARY KEY,
    position    bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    template_id text,
    request     bytea NOT NULL UNIQUE,  -- the key of the request that opened it
    fingerprint bytea NOT NULL,
    opened_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX tables_by_template ON tables (template_id) WHERE template_id IS NOT NULL;

CREATE TABLE templates (
    template_id text NOT NULL,
    version     integer NOT NULL,
    position    bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    template    bytea NOT NULL,  -- Template
    request     bytea NOT NULL UNIQUE,
    fingerprint bytea NOT NULL,
    PRIMARY KEY (template_id, version)
);

-- The tables that a request for a quick seat has tried, so that a retry takes the same path.
CREATE TABLE quick_seats (
    request     bytea NOT NULL,
    attempt     smallint NOT NULL,
    fingerprint bytea NOT NULL,
    table_id    text,  -- null if none fitted
    PRIMARY KEY (request, attempt)
);

-- A node holds all its leases for as long as it renews its row here, by the database's clock.
CREATE TABLE nodes (
    address     text PRIMARY KEY,
    expires_at  timestamptz NOT NULL,
    troubled_at timestamptz,  -- when it was last unable to serve the players on its streams
    site_version bigint NOT NULL DEFAULT 0  -- the latest that its tables follow
);

-- Every commit updates its table's row here, and only under the epoch that the row holds.
CREATE TABLE leases (
    table_id text PRIMARY KEY REFERENCES tables,
    node     text,
    epoch    bigint NOT NULL DEFAULT 0,
    seq      bigint NOT NULL,  -- the end of the log
    summary  bytea NOT NULL,  -- TableSummary
    closed   boolean NOT NULL DEFAULT false
) WITH (fillfactor = 50);
CREATE INDEX leases_by_node ON leases (node) WHERE node IS NOT NULL;
CREATE INDEX leases_open ON leases (table_id) WHERE NOT closed;

CREATE TABLE snapshots (
    table_id text PRIMARY KEY REFERENCES tables,
    snapshot bytea NOT NULL  -- Snapshot
) WITH (fillfactor = 50);

-- Which players have a stream on which table, by way of which node. Each node keeps its own rows.
CREATE TABLE presence (
    table_id  text NOT NULL,
    player_id text NOT NULL,
    node      text NOT NULL,
    PRIMARY KEY (table_id, player_id, node)
);

-- The tables below are written on every commit, and carry no foreign keys: the commit has just
-- locked the lease that such a key would check.

-- A row holds all the events of one table in one commit.
CREATE TABLE log (
    table_id text NOT NULL,
    seq      bigint NOT NULL,  -- of the last event in the row
    money    boolean NOT NULL,  -- whether reconciliation needs the row
    events   bytea NOT NULL,  -- TableEvents
    acks     bytea NOT NULL DEFAULT '',  -- the answers to its actions and reveals
    PRIMARY KEY (table_id, seq)
);
CREATE INDEX log_money ON log (table_id, seq) WHERE money;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the % is append-only', TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Players' moves ahead of their turns. Unlike the log, these are secret.
CREATE TABLE pre_actions (
    table_id    text PRIMARY KEY,
    pre_actions bytea NOT NULL  -- PreActions
) WITH (fillfactor = 50);

-- The answer to every other request that a table has judged, for its retries.
CREATE TABLE answers (
    table_id    text NOT NULL,
    request     bytea NOT NULL,
    fingerprint bytea NOT NULL,
    reply       bytea NOT NULL,  -- Reply
    PRIMARY KEY (table_id, request)
);

-- Where each finished hand is in the log, and who played it.
CREATE TABLE hands (
    table_id  text NOT NULL,
    hand      bigint NOT NULL,
    first_seq bigint NOT NULL,
    last_seq  bigint NOT NULL,
    ended_ms  bigint NOT NULL,
    position  bigint GENERATED ALWAYS AS IDENTITY UNIQUE,  -- in the feed
    PRIMARY KEY (table_id, hand)
);
CREATE INDEX hands_by_time ON hands (table_id, ended_ms, hand);
CREATE TABLE hand_players (
    player_id text NOT NULL,
    ended_ms  bigint NOT NULL,
    table_id  text NOT NULL,
    hand      bigint NOT NULL,
    currency  text NOT NULL,
    rake      bigint NOT NULL,  -- this player's part
    PRIMARY KEY (player_id, ended_ms, table_id, hand)
);

-- Settlements that the wallet and the dealer may not have yet.
CREATE TABLE outbox (
    table_id   text NOT NULL,
    number     bigint NOT NULL,
    entry      bytea NOT NULL,  -- OutboxEntry
    created_at timestamptz NOT NULL DEFAULT now(),
    overdue_at timestamptz,  -- null until it is handed to a worker
    refusal    text,  -- why it was last refused. This halts its table.
    PRIMARY KEY (table_id, number)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- Changes that no table's owner carries out, so that a retry of one is known.
CREATE TABLE requests (
    request     bytea PRIMARY KEY,
    fingerprint bytea NOT NULL
);

-- Each row is written by the statement that makes its change.
CREATE TABLE staff_log (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at_ms    bigint NOT NULL,
    action   bytea NOT NULL  -- StaffAction
);
CREATE INDEX staff_log_by_time ON staff_log (at_ms, position);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON staff_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE site (
    the_only_row     boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    version          bigint NOT NULL DEFAULT 0,
    stopped          boolean NOT NULL DEFAULT false,
    reality_check_ms bigint NOT NULL DEFAULT 0,
    pre_actions_off  boolean NOT NULL DEFAULT false,
    auto_top_up_off  boolean NOT NULL DEFAULT false
);
INSERT INTO site DEFAULT VALUES;

-- The only place where a display name is stored.
CREATE TABLE names (
    player_id text PRIMARY KEY,
    name      text NOT NULL
);

-- The history of `presence`, for disputes.
CREATE TABLE sightings (
    table_id  text NOT NULL,
    player_id text NOT NULL,
    at_ms     bigint NOT NULL,
    link      smallint NOT NULL,  -- Link
    node      text NOT NULL,
    position  bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (table_id, player_id, at_ms, position)
);

-- How far through `hands` the search for chip dumping has come.
CREATE TABLE dumping_scan (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    position     bigint NOT NULL DEFAULT 0,
    began_at     timestamptz NOT NULL DEFAULT now()
);
INSERT INTO dumping_scan DEFAULT VALUES;

-- Hands in which many chips passed between two players.
CREATE TABLE chip_flows (
    first_id  text NOT NULL,
    second_id text NOT NULL,
    currency  text NOT NULL,
    position  bigint NOT NULL,  -- the hand's
    table_id  text NOT NULL,
    hand      bigint NOT NULL,
    ended_ms  bigint NOT NULL,
    amount    bigint NOT NULL,  -- from the first to the second
    PRIMARY KEY (first_id, second_id, currency, position)
);

CREATE TABLE flags (
    flag_id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    first_id  text NOT NULL,
    second_id text NOT NULL,
    currency  text NOT NULL,
    through   bigint NOT NULL,  -- the position of its last hand
    flag      bytea NOT NULL,  -- Flag, as it was raised
    verdict   smallint,  -- FlagVerdict
    judged_by text,
    reason    text,
    request   bytea,  -- the key and fingerprint of the request that judged it
    UNIQUE (first_id, second_id, currency, through)
);
