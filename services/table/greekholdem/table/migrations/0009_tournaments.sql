-- A tournament's director and each of its tables are rows of `tables`, with ids that begin with
-- `t`. The director's lease has a TournamentProgress as its summary. What follows is for readers.

CREATE TABLE tournaments (
    tournament_id text PRIMARY KEY REFERENCES tables,
    position      bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    template_id   text,
    starts_at_ms  bigint NOT NULL,
    terms         bytea NOT NULL  -- Tournament, without its progress
);
CREATE INDEX tournaments_by_template ON tournaments (template_id, position)
    WHERE template_id IS NOT NULL;
CREATE INDEX tournaments_by_start ON tournaments (template_id, starts_at_ms)
    WHERE template_id IS NOT NULL AND starts_at_ms > 0;

CREATE TABLE tournament_templates (
    template_id text PRIMARY KEY,
    template    bytea NOT NULL  -- TournamentTemplate
);

-- These two are written by the director's commits.
CREATE TABLE entries (
    tournament_id text NOT NULL,
    number        bigint NOT NULL,
    player_id     text NOT NULL,
    refunded      boolean NOT NULL,
    place         bigint,  -- 0 until it has one. Null while it is at a table, or once refunded.
    entry         bytea NOT NULL,  -- TournamentEntry
    PRIMARY KEY (tournament_id, number)
) WITH (fillfactor = 80);
CREATE INDEX entries_by_player ON entries (player_id, tournament_id);
CREATE INDEX entries_by_place ON entries (tournament_id, place, number) WHERE place IS NOT NULL;

CREATE TABLE seatings (
    tournament_id text NOT NULL,
    number        bigint NOT NULL,  -- the table's
    seating       bytea NOT NULL,  -- Seating
    PRIMARY KEY (tournament_id, number)
) WITH (fillfactor = 50);

-- A director's node asks twice a second whether any of its tables is halted.
CREATE INDEX outbox_refused ON outbox (table_id) WHERE refusal IS NOT NULL;
