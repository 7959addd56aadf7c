-- There are no foreign keys: they would double the cost of a posting. Nothing that they would
-- point to can be deleted, and the audit reports an entry without its account or transaction.

-- Moments up to which a report has been called final.
CREATE TABLE cutoffs (at_ms bigint PRIMARY KEY);

-- What each kind of account held at a cutoff, so that a report reads only the entries since.
CREATE TABLE cutoff_balances (
    at_ms    bigint NOT NULL,
    currency text COLLATE "C" NOT NULL,
    kind     text NOT NULL,
    balance  bigint NOT NULL,
    PRIMARY KEY (at_ms, currency, kind)
);

CREATE FUNCTION clock_ms() RETURNS bigint LANGUAGE sql AS $$
    SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint
$$;

-- Every wallet's time. Even if the clock is set back, it stays out of a day that is final.
CREATE FUNCTION now_ms() RETURNS bigint LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RETURN greatest(clock_ms(), (SELECT max(at_ms) FROM cutoffs));
END $$;

CREATE TABLE accounts (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name      text COLLATE "C" NOT NULL CONSTRAINT one_account_a_name UNIQUE,
    kind      text NOT NULL CHECK (
        kind IN ('cashier', 'player', 'sitting', 'rake', 'jackpot', 'held', 'debt')
    ),
    owner     text COLLATE "C" NOT NULL,
    currency  text COLLATE "C" NOT NULL,
    player_id text COLLATE "C" NOT NULL,  -- whose money it is; empty for the operator's
    balance   bigint NOT NULL DEFAULT 0,
    version   bigint NOT NULL DEFAULT 0,  -- how many entries it has
    staked    bigint NOT NULL DEFAULT 0,  -- a sitting's buy-ins, less its cash-out
    at_risk_until_ms bigint,  -- when a sitting was emptied; the largest bigint until then
    -- An index that named the balance itself would be rewritten by every posting.
    in_use    boolean GENERATED ALWAYS AS (kind = 'player' OR player_id <> '' AND balance <> 0) STORED,
    CONSTRAINT no_overdraft CHECK (
        CASE kind WHEN 'cashier' THEN true WHEN 'debt' THEN balance <= 0 ELSE balance >= 0 END
    )
) WITH (fillfactor = 70);

CREATE INDEX accounts_in_use ON accounts (player_id) WHERE in_use;
CREATE INDEX accounts_at_risk ON accounts (player_id, at_risk_until_ms)
    WHERE at_risk_until_ms IS NOT NULL;
CREATE INDEX accounts_held ON accounts (player_id) WHERE in_use AND kind = 'held';

-- The result under each key: a posted transaction, or a refusal that a retry must get again.
CREATE TABLE transactions (
    id              bigint PRIMARY KEY,
    scope           text COLLATE "C" NOT NULL,
    key             text COLLATE "C" NOT NULL,
    fingerprint     bytea NOT NULL,
    kind            text NOT NULL,
    legs            smallint NOT NULL,  -- how many entries it has
    refusal         text,
    refusal_message text,
    posted_by       text NOT NULL,
    posted_ms       bigint NOT NULL DEFAULT now_ms(),
    CONSTRAINT one_result_a_key UNIQUE (key, scope)
);

CREATE SEQUENCE transaction_ids OWNED BY transactions.id;
CREATE INDEX transactions_by_time ON transactions USING brin (posted_ms) WITH (autosummarize = on);

CREATE TABLE entries (
    account_id     bigint NOT NULL,
    version        bigint NOT NULL,  -- its place among the account's entries, from 1
    transaction_id bigint NOT NULL,
    amount         bigint NOT NULL CHECK (amount <> 0),
    balance        bigint NOT NULL,  -- the account's, just after
    PRIMARY KEY (account_id, version)
);

CREATE INDEX entries_by_transaction ON entries (transaction_id);

CREATE TABLE tables (
    table_id        text COLLATE "C" PRIMARY KEY,
    settled_through bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- Only players who have, or have had, a bar, a limit, a reality check or a debt.
CREATE TABLE players (
    player_id         text COLLATE "C" PRIMARY KEY,
    version           bigint NOT NULL DEFAULT 0,  -- over all players, in the order of the commits
    time_out_until_ms bigint NOT NULL DEFAULT 0,
    excluded_until_ms bigint NOT NULL DEFAULT 0,
    suspended         boolean NOT NULL DEFAULT false,
    reality_check_ms  bigint NOT NULL DEFAULT 0,
    -- Each is [currency, kind, period, amount, changes_at_ms, next_amount].
    limits            jsonb NOT NULL DEFAULT '[]'
);

CREATE INDEX players_by_version ON players (version);

-- Every change to a player's protection, by the player or by staff.
CREATE TABLE requests (
    caller      text COLLATE "C" NOT NULL,
    request_id  text COLLATE "C" NOT NULL,
    asked       text NOT NULL,  -- in words
    at_ms       bigint NOT NULL DEFAULT now_ms(),
    PRIMARY KEY (caller, request_id)
);

-- Proposals. The decision is the result under the same key in the scope 'adjustment'.
CREATE TABLE adjustments (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key         text COLLATE "C" NOT NULL UNIQUE,
    player_id   text COLLATE "C" NOT NULL,
    currency    text COLLATE "C" NOT NULL,
    amount      bigint NOT NULL,
    reason      text NOT NULL,
    proposed_by text NOT NULL,
    proposed_ms bigint NOT NULL DEFAULT now_ms()
);

CREATE TABLE staff_actions (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at_ms    bigint NOT NULL,
    staff_id text NOT NULL,
    action   text NOT NULL,
    target   text NOT NULL,
    reason   text NOT NULL,
    details  text NOT NULL
);

CREATE INDEX staff_actions_by_time ON staff_actions (at_ms, id);
CREATE INDEX staff_actions_by_target ON staff_actions (target, at_ms, id);

CREATE FUNCTION refuse_unbalanced() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM added GROUP BY transaction_id HAVING sum(amount) <> 0) THEN
        RAISE check_violation USING MESSAGE = 'the entries of a transaction must sum to zero';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER balanced AFTER INSERT ON entries REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_unbalanced();

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE restrict_violation USING
        MESSAGE = format('the ledger is append-only: no %s of %s', TG_OP, TG_TABLE_NAME);
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON entries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON transactions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only
    BEFORE UPDATE OF id, name, kind, owner, currency, player_id OR DELETE OR TRUNCATE ON accounts
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON tables
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON players
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON requests
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON adjustments
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON staff_actions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON cutoffs
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON cutoff_balances
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
