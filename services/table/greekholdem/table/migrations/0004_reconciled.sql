-- How far each table is known to agree with the ledger. Its log was sound through `seq`, and every
-- settlement through there is in the ledger and has left the outbox. A problem sets `seq` back to 0.
CREATE TABLE reconciled (
    table_id text PRIMARY KEY,
    seq      bigint NOT NULL DEFAULT 0,
    tally    bytea NOT NULL DEFAULT '',  -- Tally, as of `seq`
    finished boolean NOT NULL DEFAULT false,  -- closed, settled and sound
    faulty   boolean NOT NULL DEFAULT false,
    -- Rises with each problem, so that a check which began before one cannot clear it.
    findings bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);
CREATE INDEX reconciled_unfinished ON reconciled (table_id) WHERE NOT finished;

-- Stretches of the ledger in which it disagreed with itself. Every check reads them again.
CREATE TABLE ledger_faults (
    part     smallint NOT NULL,  -- LedgerPart, or 0 for the whole ledger
    after    bigint NOT NULL,
    through  bigint NOT NULL,
    found_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (part, after, through)
);

CREATE TABLE reconciler (
    the_only_row   boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    tables_through bigint NOT NULL DEFAULT 0,  -- Up to this position, each is in `reconciled`.
    ledger_through bigint NOT NULL DEFAULT 0,  -- the last transaction checked
    ledger_ms      bigint NOT NULL DEFAULT 0   -- its time, by which a restored ledger is known
);
INSERT INTO reconciler DEFAULT VALUES;

-- The place of the paced pass that reads everything again.
CREATE TABLE full_pass (
    the_only_row  boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    step          bigint NOT NULL DEFAULT 0,
    part          smallint NOT NULL DEFAULT 0,  -- LedgerPart, or 0 for the tables
    after_table   text NOT NULL DEFAULT '',
    after         bigint NOT NULL DEFAULT 0,
    until         bigint NOT NULL DEFAULT 0,  -- the last transaction that this pass must read
    began_at      timestamptz,  -- null between passes
    rests_until   timestamptz NOT NULL DEFAULT now(),
    -- When the last complete pass, or full check, began. Before the first, when this was made.
    covered_since timestamptz NOT NULL DEFAULT now()
);
INSERT INTO full_pass DEFAULT VALUES;
