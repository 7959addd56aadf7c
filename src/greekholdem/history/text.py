"""Amounts and other people's text, made fit to read."""


def amount_text(amount: int, decimals: int) -> str:
    if not decimals:
        return str(amount)
    whole, part = divmod(amount, 10**decimals)
    return f"{whole}.{part:0{decimals}}"


def printable(text: str) -> str:
    """Spell out whatever could move the cursor, start a line or reorder one."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
