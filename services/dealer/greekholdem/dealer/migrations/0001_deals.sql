-- Every table here only grows. An attempt moves on by gaining a row in the next table, so each
-- primary key is a compare-and-set: of two dealers that race, one inserts and the other fails.

CREATE TABLE seals (
    table_id   text COLLATE "C" NOT NULL,
    hand       bigint NOT NULL CHECK (hand >= 1),
    attempt    integer NOT NULL CHECK (attempt >= 1),
    sealed_at  timestamptz NOT NULL DEFAULT now(),
    seal_hash  bytea NOT NULL,
    seal       bytea NOT NULL,  -- greekholdem.v1.Seal
    key_id     text NOT NULL,   -- names the key of the ciphertext
    ciphertext bytea NOT NULL,  -- both decks' secrets
    PRIMARY KEY (table_id, hand, attempt)
);

CREATE INDEX hands_by_time ON seals (table_id, sealed_at) WHERE attempt = 1;

-- A seal is cut or burned, and never both.
CREATE TABLE outcomes (
    table_id   text COLLATE "C" NOT NULL,
    hand       bigint NOT NULL,
    attempt    integer NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT now(),
    nonces     bytea,  -- a cut's, joined
    missing    bytea,  -- a burn's seats, one byte each
    blamed     boolean,
    key_id     text,
    signature  bytea,
    PRIMARY KEY (table_id, hand, attempt),
    CHECK (num_nonnulls(missing, blamed, key_id, signature)
           = CASE WHEN nonces IS NULL THEN 4 ELSE 0 END)
);

CREATE TABLE closings (
    table_id    text COLLATE "C" NOT NULL,
    hand        bigint NOT NULL,
    attempt     integer NOT NULL,
    closed_at   timestamptz NOT NULL DEFAULT now(),
    record_hash bytea NOT NULL,
    voided      boolean NOT NULL,
    key_id      text NOT NULL,
    signature   bytea NOT NULL,
    PRIMARY KEY (table_id, hand, attempt)
);

-- Whose eyes have seen which played decks.
CREATE TABLE openings (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    opened_at timestamptz NOT NULL DEFAULT now(),
    auditor   text NOT NULL,
    reason    text NOT NULL,
    table_id  text COLLATE "C" NOT NULL,
    hands     bigint[] NOT NULL
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON seals
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON outcomes
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON closings
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON openings
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- OFFSET 0 keeps each join a look-up by key.
CREATE VIEW attempts AS
SELECT s.table_id, s.hand, s.attempt, s.seal_hash, s.seal, s.key_id, s.ciphertext,
       o.nonces, o.missing, o.blamed, o.key_id AS burn_key_id, o.signature AS burn_signature,
       c.record_hash, c.voided, c.key_id AS closing_key_id, c.signature AS closing_signature
FROM seals s
LEFT JOIN LATERAL (
    SELECT * FROM outcomes
    WHERE (table_id, hand, attempt) = (s.table_id, s.hand, s.attempt) OFFSET 0
) o ON true
LEFT JOIN LATERAL (
    SELECT * FROM closings
    WHERE (table_id, hand, attempt) = (s.table_id, s.hand, s.attempt) OFFSET 0
) c ON true;

-- A plan made while the tables were small would go on scanning them as they grow.
CREATE FUNCTION attempts_of(table_ids text[], hands bigint[]) RETURNS SETOF attempts
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT a.* FROM unnest(table_ids, hands) AS wanted (table_id, hand), LATERAL (
        SELECT * FROM attempts
        WHERE table_id = wanted.table_id COLLATE "C" AND hand = wanted.hand OFFSET 0
    ) a;
END $$;
