"""SQL that fills a room with a long history: players, hands, and a tenth as many of the rest.

The rows have the shapes, keys and times that the services' queries depend on. They are not a
sound history: no hand can be replayed, and the books do not balance.
"""

DAYS = 200

_DAY_MS = 86_400_000
# Row g of n is dated by its place, and the last is from two days ago.
_MS = f"({{now_ms}} - {(DAYS + 2) * _DAY_MS} + g * {DAYS * _DAY_MS} / {{n}})"
_ALL = "FROM generate_series(1::bigint, {n}) AS g"
_TENTH = "FROM generate_series(10::bigint, {n}, 10) AS g"
_TABLE = "lpad(to_hex((g + 9) / 10), 16, '0')"
_FIRST = 10**9  # of the ids, beyond any that the wallet has given out
_ACCOUNT = "(id, name, kind, owner, currency, player_id, balance, version, at_risk_until_ms)"

WALLET = f"""
INSERT INTO accounts {_ACCOUNT} OVERRIDING SYSTEM VALUE
SELECT {_FIRST} + 2 * g, 'player:EUR:p' || g, 'player', 'p' || g, 'EUR', 'p' || g, 100, 1, NULL
{_ALL};
INSERT INTO accounts {_ACCOUNT} OVERRIDING SYSTEM VALUE
SELECT {_FIRST} + 2 * g + 1, 'sitting:' || {_TABLE} || '/1', 'sitting', {_TABLE} || '/1', 'EUR',
    'p' || g, 0, 10, {_MS} {_TENTH};
INSERT INTO transactions (id, scope, key, fingerprint, kind, legs, posted_by, posted_ms)
SELECT {_FIRST} + 2 * g + is_hand, (ARRAY['cashier', 'settlement'])[is_hand + 1],
    (ARRAY['psp-' || g, {_TABLE} || '/' || (g - 1) % 10 + 1])[is_hand + 1], '',
    (ARRAY['deposit', 'hand'])[is_hand + 1], 2, 'generator', {_MS}
{_ALL}, generate_series(0, 1) AS is_hand ORDER BY 1;
INSERT INTO entries SELECT leg.* {_ALL}, LATERAL (VALUES
    ((SELECT id FROM accounts WHERE name = 'cashier:EUR'), {_FIRST} + g, {_FIRST} + 2 * g, -100, 0),
    ({_FIRST} + 2 * g, 1, {_FIRST} + 2 * g, 100, 100),
    ((SELECT id FROM accounts WHERE name = 'rake:EUR'), {_FIRST} + g, {_FIRST} + 2 * g + 1, 1, g),
    ({_FIRST} + (g + 9) / 10 * 20 + 1, (g - 1) % 10 + 1, {_FIRST} + 2 * g + 1, -1, 0)
) AS leg;
INSERT INTO adjustments (key, player_id, currency, amount, reason, proposed_by)
SELECT 'a' || g, 'p' || g, 'EUR', 5, 'goodwill', 'sam' {_TENTH};
DELETE FROM undecided_adjustments WHERE id > 100;
INSERT INTO staff_actions (at_ms, staff_id, action, target, reason, details)
SELECT {_MS}, 'sam', 'SetFreeze', 'p' || g, 'a check', 'frozen' {_TENTH};
INSERT INTO players (player_id) SELECT 'p' || g {_TENTH};
INSERT INTO requests (caller, request_id, asked, at_ms, position)
SELECT 'sam', g, E'SetFreeze\\tp' || g || E'\\tfrozen', {_MS}, g {_TENTH};
INSERT INTO registrations SELECT 'p' || g, 'sam', {_MS} {_TENTH};
INSERT INTO rake_by_player SELECT {_MS}, 'EUR', 'p' || g, 1 {_TENTH};
INSERT INTO calls (transaction_id, operator, type, player_id, kind, body, currency, amount,
    purchase, created_ms, state, ended_ms)
SELECT md5(g::text), 'house', 'credit', 'p' || g, 'cash_out', '{{{{}}}}', 'EUR', 5, '',
    {_MS}, 'done', {_MS} {_TENTH};
"""

_PAIR = "'p' || g, 'p' || g - 1"
TABLE = f"""
INSERT INTO names (player_id, name)
SELECT 'p' || g, initcap(overlay(left(md5(g::text), 12) PLACING ' ' FROM 6)) {_ALL};
INSERT INTO chat_messages (table_id, player_id, author, text, time_ms, request, fingerprint)
SELECT {_TABLE}, 'p' || g, 'p' || g, 'nice hand', {_MS}, int8send(g), '' {_TENTH};
INSERT INTO guests SELECT {_TABLE}, 'p' || g, 'sam', {_MS} {_TENTH};
INSERT INTO tables (table_id, request, fingerprint, opened_at)
SELECT {_TABLE}, int8send(g), '', to_timestamp({_MS} / 1000) {_TENTH};
INSERT INTO tables (table_id, request, fingerprint, opened_at)
SELECT 't' || {_TABLE}, int8send(-g), '', to_timestamp({_MS} / 1000) {_TENTH};
INSERT INTO leases (table_id, seq, summary, closed)
SELECT kind || {_TABLE}, 10, CASE kind WHEN '' THEN '\\x{{summary}}'::bytea ELSE '' END, true
{_TENTH}, unnest(ARRAY['', 't']) AS kind;
INSERT INTO tournaments (tournament_id, starts_at_ms, terms) SELECT 't' || {_TABLE}, 0, '' {_TENTH};
INSERT INTO entries SELECT 't' || {_TABLE}, 1, 'p' || g, false, 1, '' {_TENTH};
INSERT INTO log SELECT {_TABLE}, (g - 1) % 10 + 1, false, '' {_ALL};
INSERT INTO hands SELECT {_TABLE}, (g - 1) % 10 + 1, 1, 1, {_MS} {_ALL};
UPDATE counting SET position = (SELECT max(position) FROM hands);
INSERT INTO hand_players SELECT 'p' || g, {_MS}, {_TABLE}, (g - 1) % 10 + 1, 'EUR', 1 {_ALL};
INSERT INTO rake_totals SELECT 'EUR', span_ms, {_MS} / span_ms * span_ms, 'p' || g, 1, 1
{_TENTH}, unnest(ARRAY{{spans_ms}}) AS span_ms;
INSERT INTO sightings SELECT {_TABLE}, 'p' || g, {_MS}, 1, 'node' {_TENTH};
INSERT INTO notes (player_id, time_ms, staff_id, text) SELECT 'p' || g, {_MS}, 'sam', 'called'
{_TENTH};
INSERT INTO staff_log (at_ms, action) SELECT {_MS}, '\\x{{action}}' {_TENTH};
INSERT INTO chip_flows SELECT {_PAIR}, 'EUR', g, {_TABLE}, 1, {_MS}, 5 {_TENTH};
INSERT INTO flags (first_id, second_id, currency, through, flag, verdict)
SELECT {_PAIR}, 'EUR', g, '', 2 {_TENTH};
INSERT INTO cases (subject, player_ids, verdict) SELECT g, ARRAY[{_PAIR}], 3 {_TENTH};
INSERT INTO link_groups (player_ids, reason, added_by, time_ms, request, version)
SELECT ARRAY[{_PAIR}], 'one household', 'sam', {_MS}, int8send(g), -g {_TENTH};
INSERT INTO token_hashes (kind, hash, player_ids) SELECT 'device', g, ARRAY['p' || g] {_TENTH};
INSERT INTO aliases SELECT {_TABLE}, 'a', 'p' || g, '' {_TENTH};
"""
