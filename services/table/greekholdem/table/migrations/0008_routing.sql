ALTER TABLE nodes
    ADD COLUMN public_address text NOT NULL DEFAULT '',  -- where clients reach it, if it says
    -- It takes no tables before then. This lapses with the lease, so that it cannot outlive its
    -- process and hold back an older version that starts at the same address.
    ADD COLUMN draining_until timestamptz NOT NULL DEFAULT '-infinity';
