-- Every adjustment that is pending has a row here, so their queue is found without reading the rest.
-- A wallet of the first release leaves the row of one that it decides.
CREATE TABLE undecided_adjustments (id bigint PRIMARY KEY);

CREATE FUNCTION note_undecided() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO undecided_adjustments VALUES (NEW.id);
    RETURN NULL;
END $$;

CREATE TRIGGER proposed AFTER INSERT ON adjustments FOR EACH ROW EXECUTE FUNCTION note_undecided();

INSERT INTO undecided_adjustments SELECT id FROM adjustments WHERE NOT EXISTS (
    SELECT FROM transactions WHERE key = adjustments.key AND scope = 'adjustment' OFFSET 0
);
