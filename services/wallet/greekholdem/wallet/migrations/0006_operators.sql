-- Both checks only widen, so NOT VALID spares a scan under the lock and hides nothing.
ALTER TABLE accounts
    DROP CONSTRAINT accounts_kind_check,
    ADD CONSTRAINT accounts_kind_check CHECK (
        kind IN ('cashier', 'player', 'sitting', 'rake', 'jackpot', 'held', 'debt', 'house',
                 'tournament', 'guarantee', 'operator', 'incoming', 'outgoing', 'marketing',
                 'budget')
    ) NOT VALID,
    DROP CONSTRAINT no_overdraft,
    ADD CONSTRAINT no_overdraft CHECK (
        CASE WHEN kind IN ('cashier', 'operator') THEN true
             WHEN kind IN ('debt', 'house', 'guarantee', 'marketing') THEN balance <= 0
             ELSE balance >= 0 END
    ) NOT VALID;

-- Changes with any restore from a dump or from the WAL archive, and with a failover.
CREATE FUNCTION database_origin() RETURNS text LANGUAGE sql SET search_path FROM CURRENT AS $$
    SELECT concat_ws('/', system_identifier, 'accounts'::regclass::oid,
                     left(pg_walfile_name(pg_current_wal_lsn()), 8))
    FROM pg_control_system()
$$;

-- Every operator that the room has had. Its players' ids stay its own for good.
CREATE TABLE operators (
    name   text COLLATE "C" PRIMARY KEY,
    held   boolean NOT NULL DEFAULT false,
    -- The last origin known to have all our calls. Null unless it has had a wallet of its own.
    origin text,
    beat   bigint NOT NULL DEFAULT 0  -- rises every second, so a running wallet notices a restore
) WITH (fillfactor = 10);
INSERT INTO operators (name) VALUES ('house');
CREATE TRIGGER append_only BEFORE UPDATE OF name OR DELETE OR TRUNCATE ON operators
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE VIEW held_operators AS
SELECT name FROM operators WHERE held OR origin IS NOT NULL AND origin <> database_origin();

-- Calls to operators' wallets, and webhooks: the outbox while pending, and then the statement.
CREATE TABLE calls (
    position       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    transaction_id text COLLATE "C" NOT NULL UNIQUE,
    operator       text COLLATE "C" NOT NULL,
    type           text NOT NULL CHECK (type IN ('debit', 'credit', 'rollback', 'webhook')),
    player_id      text COLLATE "C" NOT NULL,
    kind           text NOT NULL,
    body           text NOT NULL,  -- as it is sent, every time
    currency       text COLLATE "C" NOT NULL,
    amount         bigint NOT NULL,
    ledger_id      bigint UNIQUE,  -- the transaction that stored it, unless it is a webhook
    purchase       text NOT NULL,  -- what a debit pays for, as JSON
    created_ms     bigint NOT NULL,
    deadline_ms    bigint,  -- for a debit or a webhook
    state          text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'done', 'refused', 'rolled_back', 'failed')),
    ended_ms       bigint,
    tries          integer NOT NULL DEFAULT 0,
    next_try_ms    bigint NOT NULL DEFAULT 0,
    last_answer    text NOT NULL DEFAULT '',
    lane           text GENERATED ALWAYS AS (
        CASE WHEN type IN ('debit', 'webhook') THEN type WHEN tries = 0 THEN 'first' ELSE 'retry' END
    ) STORED
);
CREATE INDEX calls_due ON calls (operator, lane, next_try_ms) WHERE state = 'pending';
CREATE INDEX calls_by_deadline ON calls (deadline_ms) WHERE state = 'pending' AND type = 'debit';
CREATE INDEX calls_undelivered ON calls (position) WHERE state IN ('pending', 'failed');
CREATE INDEX calls_by_player ON calls (player_id, position);
CREATE INDEX calls_by_end ON calls (operator, ended_ms) WHERE type <> 'webhook';
CREATE INDEX webhooks_by_end ON calls (ended_ms) WHERE type = 'webhook';

CREATE TRIGGER append_only
    BEFORE UPDATE OF transaction_id, operator, type, player_id, kind, body, currency, amount,
        ledger_id, purchase, created_ms OR TRUNCATE ON calls
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_webhooks_go BEFORE DELETE ON calls
    FOR EACH ROW WHEN (OLD.type <> 'webhook') EXECUTE FUNCTION refuse_change();

-- A slot is a quarter of an hour of posting, so a day in any time zone is made of whole ones.
CREATE TABLE rake_by_stakes (
    slot_ms      bigint NOT NULL,
    currency     text COLLATE "C" NOT NULL,
    operator     text COLLATE "C" NOT NULL,
    stakes       text COLLATE "C" NOT NULL,
    rake         bigint NOT NULL,
    jackpot_drop bigint NOT NULL,
    PRIMARY KEY (slot_ms, currency, operator, stakes)
) WITH (fillfactor = 70);

CREATE TABLE rakeback_plan (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    period       text NOT NULL,
    time_zone    text NOT NULL,
    default_bps  integer NOT NULL,
    tiers        jsonb NOT NULL,  -- each one's rate
    start_ms     bigint NOT NULL,  -- of the period that is to be reckoned next
    end_ms       bigint NOT NULL
);

CREATE TABLE rakeback_rates (
    player_id text COLLATE "C" PRIMARY KEY,
    tier      text,
    bps       integer,
    CHECK ((tier IS NULL) <> (bps IS NULL))
);

-- Kept only while there is a plan, and until its period is reckoned.
CREATE TABLE rake_by_player (
    slot_ms   bigint NOT NULL,
    currency  text COLLATE "C" NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    rake      bigint NOT NULL,
    PRIMARY KEY (slot_ms, currency, player_id)
) WITH (fillfactor = 70);

CREATE TABLE rakeback_payments (
    player_id text COLLATE "C" NOT NULL,
    start_ms  bigint NOT NULL,
    end_ms    bigint NOT NULL,
    currency  text COLLATE "C" NOT NULL,
    rake      bigint NOT NULL,
    fees      bigint NOT NULL,
    bps       integer NOT NULL,
    amount    bigint NOT NULL,
    posted    boolean NOT NULL DEFAULT false,
    PRIMARY KEY (player_id, start_ms, currency)
);
CREATE INDEX rakeback_unposted ON rakeback_payments (player_id, start_ms, currency) WHERE NOT posted;
