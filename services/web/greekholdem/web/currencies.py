"""Where the decimal point goes in a count of minor units. `money.js` follows the same table."""

# ISO 4217's exceptions. Its other currencies have two.
DECIMALS = {
    **dict.fromkeys("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(), 0),  # noqa: SIM905
    **dict.fromkeys("BHD IQD JOD KWD LYD OMR TND".split(), 3),  # noqa: SIM905
}


def decimals(currency: str) -> int:
    """A code that cannot be ISO's, such as CHIPS, has no fraction."""
    return DECIMALS.get(currency, 2) if len(currency) == 3 and currency.isalpha() else 0
