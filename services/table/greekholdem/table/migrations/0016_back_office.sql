-- What the back office searches by, and its notes.

-- Without case or accents. `lower` would depend on the database's locale for all but ASCII.
CREATE FUNCTION folded(name text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN translate(
    lower(regexp_replace(normalize(name, NFD), '[\u0300-\u036f]', '', 'g') COLLATE "C"),
    'ςΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯІЄҐÆÐØÞŁĐŒ',
    'σαβγδεζηθικλμνξοπρστυφχψωабвгдежзиклмнопрстуфхцчшщъыьэюяієґæðøþłđœ'
);

-- Null for a name of one word.
CREATE FUNCTION last_word(name text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN substring(folded(name) FROM '[ ._-]([^ ._-]+)$');

-- The field `target` of a stored StaffAction. Only a varint and two strings can come before it.
CREATE FUNCTION target_of(action bytea) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    at integer := 0;
    tag integer;
    number numeric;
    weight numeric;
BEGIN
    WHILE at < length(action) LOOP
        tag := get_byte(action, at);
        at := at + 1;
        number := 0;
        weight := 1;
        WHILE at < length(action) LOOP
            number := number + weight * (get_byte(action, at) & 127);
            weight := weight * 128;
            at := at + 1;
            EXIT WHEN get_byte(action, at - 1) < 128;
        END LOOP;
        IF tag & 7 = 2 THEN
            number := least(number, length(action));
            IF tag >> 3 = 4 THEN
                RETURN substr(action, at + 1, least(number, 1024)::integer);
            END IF;
            at := at + number;
        END IF;
    END LOOP;
    RETURN '';
END $$;

CREATE TABLE notes (
    position  bigint GENERATED ALWAYS AS IDENTITY,
    player_id text NOT NULL,
    time_ms   bigint NOT NULL,
    staff_id  text NOT NULL,
    text      text NOT NULL,
    PRIMARY KEY (player_id, position)
);
CREATE TRIGGER append_only BEFORE UPDATE ON notes
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Null until a search has copied it out of the table's summary or the tournament's terms.
ALTER TABLE tables ADD name text;
