"""A day's figures, as `accounting.proto` names them."""

from collections import Counter

from greekholdem.v1 import accounting_pb2 as pb
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.postings import Kind
from greekholdem.wallet.store.reports import Figures

_OUTSIDE = (
    AccountKind.CASHIER,
    AccountKind.JACKPOT_SEED,
    AccountKind.GUARANTEE,
    AccountKind.OPERATOR,
    AccountKind.MARKETING,
    AccountKind.BUDGET,
)


def write_day(currency: str, figures: Figures) -> pb.CurrencyDay:
    gains = figures.gains
    # The house's and operators' money comes from outside too, so every older sum still holds.
    seeds = -gains[AccountKind.JACKPOT_SEED, Kind.JACKPOT_SEED]
    returned = gains[AccountKind.GUARANTEE, Kind.TOURNAMENT_END]
    shortfalls = gains[AccountKind.TOURNAMENT, Kind.SHORTFALL] - returned
    fees = gains[AccountKind.RAKE, Kind.TOURNAMENT_END]
    debits = -gains[AccountKind.OPERATOR, Kind.DEBIT_INTENT]
    debits -= gains[AccountKind.OPERATOR, Kind.DEBIT_UNDONE]
    credits = gains[AccountKind.OPERATOR, Kind.CREDIT_DELIVERED]
    rakeback = gains[AccountKind.PLAYER, Kind.RAKEBACK]
    promotions = gains[AccountKind.PLAYER, Kind.PROMOTION]
    from_outside = seeds + shortfalls + rakeback + promotions + debits - credits
    return pb.CurrencyDay(
        currency=currency,
        opening=_write_balances(figures.opening),
        closing=_write_balances(figures.closing),
        deposits=-gains[AccountKind.CASHIER, Kind.DEPOSIT],
        withdrawals=gains[AccountKind.CASHIER, Kind.WITHDRAWAL],
        reversals=gains[AccountKind.CASHIER, Kind.REVERSAL],
        adjustments=-gains[AccountKind.CASHIER, Kind.ADJUSTMENT],
        transfers=from_outside - gains[AccountKind.CASHIER, Kind.TRANSFER],
        holds=gains[AccountKind.HELD, Kind.HOLD],
        holds_released=-gains[AccountKind.HELD, Kind.RELEASE],
        collected=gains[AccountKind.DEBT, Kind.COLLECTION],
        rake=gains[AccountKind.RAKE, Kind.HAND] + fees,
        jackpot_drops=gains[AccountKind.JACKPOT, Kind.HAND],
        jackpot_payouts=-gains[AccountKind.JACKPOT, Kind.JACKPOT],
        jackpot_seeds=seeds,
        entries=gains[AccountKind.TOURNAMENT, Kind.TOURNAMENT_ENTRY],
        prizes=gains[AccountKind.PLAYER, Kind.PRIZE],
        refunds=gains[AccountKind.PLAYER, Kind.REFUND],
        shortfalls=shortfalls,
        tournament_fees=fees,
        operator_debits=debits,
        operator_credits=credits,
        rakeback=rakeback,
        promotions=promotions,
    )


def _write_balances(balances: Counter[AccountKind]) -> pb.DayBalances:
    in_flight = balances[AccountKind.INCOMING] + balances[AccountKind.OUTGOING]
    return pb.DayBalances(
        available=balances[AccountKind.PLAYER],
        held=balances[AccountKind.HELD] + in_flight,
        at_tables=balances[AccountKind.SITTING] + balances[AccountKind.TOURNAMENT],
        jackpot=balances[AccountKind.JACKPOT],
        rake=balances[AccountKind.RAKE],
        owed=-balances[AccountKind.DEBT],
        total=-sum(balances[kind] for kind in _OUTSIDE),
        in_tournaments=balances[AccountKind.TOURNAMENT],
        in_flight=in_flight,
    )
