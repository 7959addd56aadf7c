-- There are no foreign keys: they would double the cost of a posting. Nothing that they would
-- point to can be deleted, and the audit reports an entry without its account or transaction.

CREATE TABLE accounts (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name      text COLLATE "C" NOT NULL CONSTRAINT one_account_a_name UNIQUE,
    kind      text NOT NULL CHECK (kind IN ('cashier', 'player', 'sitting', 'rake', 'jackpot')),
    owner     text COLLATE "C" NOT NULL,
    currency  text COLLATE "C" NOT NULL,
    player_id text COLLATE "C" NOT NULL,  -- whose money it is; empty for the operator's
    balance   bigint NOT NULL DEFAULT 0,
    version   bigint NOT NULL DEFAULT 0,  -- how many entries it has
    -- An index that named the balance itself would be rewritten by every posting.
    in_use    boolean GENERATED ALWAYS AS (kind = 'player' OR kind = 'sitting' AND balance > 0) STORED,
    CONSTRAINT no_overdraft CHECK (balance >= 0 OR kind = 'cashier')
) WITH (fillfactor = 70);

CREATE INDEX accounts_in_use ON accounts (player_id) WHERE in_use;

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
    posted_at       timestamptz NOT NULL DEFAULT statement_timestamp(),
    CONSTRAINT one_result_a_key UNIQUE (key, scope)
);

CREATE SEQUENCE transaction_ids OWNED BY transactions.id;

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
