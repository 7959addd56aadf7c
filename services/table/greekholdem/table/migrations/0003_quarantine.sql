-- Tables that have failed since they were last sound. There is no foreign key, so that a row can
-- be written whatever else of its table is locked.
CREATE TABLE quarantines (
    table_id text PRIMARY KEY,
    failures integer NOT NULL,
    cause    text NOT NULL,
    damaged  boolean NOT NULL,
    since    timestamptz NOT NULL DEFAULT now(),
    retry_at timestamptz NOT NULL,  -- No node claims the table before then.
    paid_out boolean NOT NULL DEFAULT false  -- Staff closed it by the ledger, and not by its log.
);
