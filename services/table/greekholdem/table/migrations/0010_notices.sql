-- What operators are to be told. Each row is written by the statement that causes it, and goes
-- once the wallet has made its webhooks.
CREATE TABLE notices (
    id      text PRIMARY KEY DEFAULT gen_random_uuid(),
    type    text NOT NULL,
    subject text NOT NULL,  -- a table's or a tournament's id, or a flag's number
    at_ms   bigint NOT NULL DEFAULT extract(epoch FROM clock_timestamp()) * 1000
);

-- Apart from the entry, which nodes of the first release compare with the log's.
ALTER TABLE outbox ADD attribution bytea NOT NULL DEFAULT '';  -- Attribution
