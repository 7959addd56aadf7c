-- A build that was cut short leaves an index that cannot be used.
DROP INDEX CONCURRENTLY IF EXISTS accounts_in_flight;
CREATE INDEX CONCURRENTLY accounts_in_flight ON accounts (kind)
    WHERE in_use AND kind IN ('incoming', 'outgoing');
