-- What the last reconciliation found, wherever it ran. It has no row before the first.
CREATE TABLE last_reconciliation (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    ended_at     timestamptz NOT NULL,
    sound        boolean NOT NULL,
    found        bytea NOT NULL  -- GetLastReconciliationResponse, without its time
);
