"""Counts of minor units, as people read them. `money.js` follows the same table of decimals."""

# ISO 4217's exceptions. Its other currencies have two.
DECIMALS = {
    **dict.fromkeys("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(), 0),  # noqa: SIM905
    **dict.fromkeys("BHD IQD JOD KWD LYD OMR TND".split(), 3),  # noqa: SIM905
}


def decimals(currency: str) -> int:
    """A code that cannot be ISO's, such as CHIPS, has no fraction."""
    return DECIMALS.get(currency, 2) if len(currency) == 3 and currency.isalpha() else 0


def figure(amount: int, currency: str, signed: bool = False) -> str:
    """100000 in EUR gives "1,000.00". For a column whose currency is named elsewhere."""
    places = decimals(currency)
    whole, part = divmod(abs(amount), 10**places)
    sign = "-" if amount < 0 else "+" if signed and amount else ""
    return f"{sign}{whole:,}" + (f".{part:0{places}}" if places else "")


def money(amount: int, currency: str, signed: bool = False) -> str:
    """100000 in EUR gives "1,000.00 EUR". A tournament's chips have no currency."""
    return f"{figure(amount, currency, signed)} {currency or 'chips'}"
