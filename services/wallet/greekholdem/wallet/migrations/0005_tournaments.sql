-- Both checks only widen, so NOT VALID spares a scan under the lock and hides nothing.
ALTER TABLE accounts
    DROP CONSTRAINT accounts_kind_check,
    ADD CONSTRAINT accounts_kind_check CHECK (
        kind IN ('cashier', 'player', 'sitting', 'rake', 'jackpot', 'held', 'debt', 'house',
                 'tournament', 'guarantee')
    ) NOT VALID,
    DROP CONSTRAINT no_overdraft,
    ADD CONSTRAINT no_overdraft CHECK (
        CASE WHEN kind = 'cashier' THEN true
             WHEN kind IN ('debt', 'house', 'guarantee') THEN balance <= 0
             ELSE balance >= 0 END
    ) NOT VALID;

-- What each player has put into a tournament, for their loss limits.
CREATE TABLE stakes (
    player_id  text COLLATE "C" NOT NULL,
    account_id bigint NOT NULL,  -- the tournament's
    staked     bigint NOT NULL,  -- their entries, less refunds and prizes
    -- The largest bigint, until the player's next posting finds that account empty. Then it is
    -- that account's. So the end of a tournament writes nothing here, however large its field.
    at_risk_until_ms bigint NOT NULL,
    PRIMARY KEY (player_id, account_id)
);

CREATE INDEX stakes_at_risk ON stakes (player_id, at_risk_until_ms);
