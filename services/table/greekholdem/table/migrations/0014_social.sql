-- Unique names.

ALTER TABLE site ADD unique_names boolean NOT NULL DEFAULT false;

-- The keys are those of `keyed_name`. It is not `name` in a row that an earlier version wrote.
ALTER TABLE names ADD look_alike_keys bigint[], ADD keyed_name text;

-- No unique index can do this, since names that were stored before the rule may be alike.
-- The locks last until the caller's statement commits, so of two that race, one sees the other.
CREATE FUNCTION name_is_free(player text, wanted bigint[])
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    slot integer;
BEGIN
    FOR slot IN SELECT DISTINCT key >> 32 FROM unnest(wanted) AS key ORDER BY 1 LOOP
        PERFORM pg_advisory_xact_lock('names'::regclass::oid::integer, slot);
    END LOOP;
    -- Counted, since EXISTS would tempt the planner to scan the table for an early match.
    RETURN (SELECT count(*) = 0 FROM names WHERE look_alike_keys && wanted AND player_id <> player);
END $$;
