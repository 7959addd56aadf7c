-- The search for cheats, and the cases that it opens.

-- How far the search has come. It begins with the hands that end after this migration.
CREATE TABLE integrity_scan (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    version      bigint NOT NULL DEFAULT 0,  -- Of two scans at once, only one can raise it.
    hand         bigint NOT NULL,  -- a position in `hands`
    flag_id      bigint NOT NULL DEFAULT 0,
    payment      bigint  -- a transaction of the ledger; after an upgrade, null until the first scan
);
INSERT INTO integrity_scan (hand, payment)
SELECT coalesce(max(position), 0), CASE WHEN max(position) IS NULL THEN 0 END FROM hands;

CREATE TABLE profiles (
    player_id text PRIMARY KEY,  -- empty for the room's
    profile   bytea NOT NULL  -- StoredProfile
) WITH (fillfactor = 70);

-- Only pairs with some evidence against them have a row.
CREATE TABLE pair_evidence (
    first_id  text NOT NULL,
    second_id text NOT NULL,
    evidence  bytea NOT NULL,  -- StoredEvidence
    met_on    date NOT NULL DEFAULT current_date,
    PRIMARY KEY (first_id, second_id)
) WITH (fillfactor = 70);
CREATE INDEX pair_evidence_by_second ON pair_evidence (second_id);
CREATE INDEX pair_evidence_by_age ON pair_evidence (met_on);

CREATE TABLE styles (
    player_id text PRIMARY KEY,
    place     point NOT NULL,  -- looseness and aggression
    counts    integer[] NOT NULL
);
CREATE INDEX styles_by_place ON styles USING gist (place);

CREATE TABLE turnovers (
    player_id       text NOT NULL,
    currency        text NOT NULL,
    deposited       numeric NOT NULL,
    withdrawn       numeric NOT NULL,
    staked          numeric NOT NULL,
    last_deposit_ms bigint NOT NULL,
    PRIMARY KEY (player_id, currency)
) WITH (fillfactor = 70);

CREATE TABLE cases (
    case_id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject    text NOT NULL,  -- New evidence joins the open case that has the same one.
    player_ids text[] NOT NULL,
    weight     double precision NOT NULL DEFAULT 0,
    body       bytea NOT NULL DEFAULT '',  -- Case, without its hands or its verdict
    hands      bytea NOT NULL DEFAULT '',  -- Case, with only those
    verdict    smallint,  -- CaseStatus
    decided_by text,
    decision   text,
    request    bytea  -- the key and fingerprint of the request that decided it
);
CREATE UNIQUE INDEX cases_open_by_subject ON cases (subject) WHERE verdict IS NULL;
CREATE INDEX cases_open ON cases (case_id) WHERE verdict IS NULL;
CREATE INDEX cases_by_player ON cases USING gin (player_ids) WITH (fastupdate = off);

CREATE TABLE hand_reports (
    request     bytea PRIMARY KEY,
    fingerprint bytea NOT NULL,
    player_id   text NOT NULL,
    time_ms     bigint NOT NULL,
    table_id    text NOT NULL,
    hand        bigint NOT NULL,
    text        text NOT NULL
);
CREATE INDEX hand_reports_by_player ON hand_reports (player_id, time_ms);
