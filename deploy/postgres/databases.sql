-- A database for each service, which only that service's role can enter. Run it once with psql 15
-- or newer, as a superuser, with DEALER_PASSWORD, TABLE_PASSWORD and WALLET_PASSWORD set.
\set ON_ERROR_STOP on
\set dealer_password ''
\set table_password ''
\set wallet_password ''
\getenv dealer_password DEALER_PASSWORD
\getenv table_password TABLE_PASSWORD
\getenv wallet_password WALLET_PASSWORD
SELECT '' IN (:'dealer_password', :'table_password', :'wallet_password') AS lacking \gset
\if :lacking
    DO $$ BEGIN RAISE 'set DEALER_PASSWORD, TABLE_PASSWORD and WALLET_PASSWORD'; END $$;
\endif

CREATE ROLE dealer LOGIN PASSWORD :'dealer_password';
CREATE ROLE tables LOGIN PASSWORD :'table_password';
CREATE ROLE wallet LOGIN PASSWORD :'wallet_password';

-- The time-outs keep a frozen process from holding locks that its successor needs.
SELECT format(statement, name)
FROM unnest(ARRAY['dealer', 'tables', 'wallet']) AS name,
    unnest(ARRAY[
        'CREATE DATABASE %1$I OWNER %1$I TEMPLATE template0 ENCODING ''UTF8''',
        'REVOKE ALL ON DATABASE %I FROM PUBLIC',
        'ALTER ROLE %I SET statement_timeout = ''30s''',
        'ALTER ROLE %I SET lock_timeout = ''10s''',
        'ALTER ROLE %I SET idle_in_transaction_session_timeout = ''10s'''
    ]) WITH ORDINALITY AS steps (statement, step)
ORDER BY name, step
\gexec
