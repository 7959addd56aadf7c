-- Each player's hands and rake, in each hour, day and run of 32 days since 1970.
CREATE TABLE rake_totals (
    currency  text NOT NULL,
    span_ms   bigint NOT NULL,
    start_ms  bigint NOT NULL,
    player_id text NOT NULL,
    hands     bigint NOT NULL,
    rake      bigint NOT NULL,
    PRIMARY KEY (currency, span_ms, start_ms, player_id)
) WITH (fillfactor = 80);

-- How far through `hands` those totals have come.
CREATE TABLE counting (
    the_only_row boolean PRIMARY KEY DEFAULT true CHECK (the_only_row),
    position     bigint NOT NULL DEFAULT 0
);
INSERT INTO counting DEFAULT VALUES;
