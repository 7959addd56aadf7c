-- Columns of type bytea hold protobuf messages, each named beside it.

CREATE TABLE tables (
    table_id    text PRIMARY KEY,
    position    bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    config      bytea NOT NULL,  -- TableConfig
    request     bytea NOT NULL UNIQUE,  -- the key of the request that opened it
    fingerprint bytea NOT NULL,
    opened_at   timestamptz NOT NULL DEFAULT now()
);

-- A node holds all its leases for as long as it renews its row here, by the database's clock.
CREATE TABLE nodes (
    address     text PRIMARY KEY,
    expires_at  timestamptz NOT NULL,
    troubled_at timestamptz  -- when it was last unable to serve the players on its streams
);

-- Every commit updates its table's row here, and only under the epoch that the row holds.
CREATE TABLE leases (
    table_id text PRIMARY KEY REFERENCES tables,
    node     text,
    epoch    bigint NOT NULL DEFAULT 0,
    seq      bigint NOT NULL,  -- the end of the log
    status   smallint NOT NULL,  -- TableStatus
    players  smallint NOT NULL DEFAULT 0,
    closed   boolean NOT NULL DEFAULT false
) WITH (fillfactor = 50);
CREATE INDEX leases_by_node ON leases (node) WHERE node IS NOT NULL;
CREATE INDEX leases_open ON leases (table_id) WHERE NOT closed;

CREATE TABLE snapshots (
    table_id text PRIMARY KEY REFERENCES tables,
    snapshot bytea NOT NULL  -- Snapshot
) WITH (fillfactor = 50);

-- The tables below are written on every commit, and carry no foreign keys: the commit has just
-- locked the lease that such a key would check.

-- A row holds all the events of one table in one commit.
CREATE TABLE log (
    table_id text NOT NULL,
    seq      bigint NOT NULL,  -- of the last event in the row
    money    boolean NOT NULL,  -- whether reconciliation needs the row
    events   bytea NOT NULL,  -- TableEvents
    PRIMARY KEY (table_id, seq)
);
CREATE INDEX log_money ON log (table_id, seq) WHERE money;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the % is append-only', TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- The answer to every request that changed a table, for its retries.
CREATE TABLE answers (
    table_id    text NOT NULL,
    hand        bigint NOT NULL,  -- 0 unless the request names one. It keeps inserts together.
    request     bytea NOT NULL,
    fingerprint bytea NOT NULL,
    reply       bytea NOT NULL,  -- Reply
    PRIMARY KEY (table_id, hand, request)
);

-- Where each finished hand is in the log, and who played it.
CREATE TABLE hands (
    table_id  text NOT NULL,
    hand      bigint NOT NULL,
    first_seq bigint NOT NULL,
    last_seq  bigint NOT NULL,
    ended_ms  bigint NOT NULL,
    PRIMARY KEY (table_id, hand)
);
CREATE INDEX hands_by_time ON hands (table_id, ended_ms, hand);
CREATE TABLE hand_players (
    player_id text NOT NULL,
    ended_ms  bigint NOT NULL,
    table_id  text NOT NULL,
    hand      bigint NOT NULL,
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
