"""Numbers as staff type them. A point or a comma may be the decimal mark."""

import re
import unicodedata

_GROUPS = " '\N{RIGHT SINGLE QUOTATION MARK}"


def read_number(typed: str, places: int) -> int:
    """In units of its last decimal place. A ValueError ends a sentence that begins with a label."""
    text = unicodedata.normalize("NFKC", typed).replace("\N{MINUS SIGN}", "-").strip()
    sign, digits = -1 if text.startswith("-") else 1, re.sub(r"^[-+] ?", "", text)
    if places and re.fullmatch("[1-9][0-9]{0,2}[.,][0-9]{3}", digits):
        thousands, fraction = re.sub("[.,]", "", digits), digits.replace(",", ".").rstrip("0")
        exact = fraction.rstrip(".") if digits.endswith("0") else f"0{fraction}"
        raise ValueError(f"could mean two numbers: write {thousands} or {exact}")
    for point, group in (".,", ",."):
        whole = f"[0-9]{{0,20}}|[1-9][0-9]{{0,2}}(?:[{group}{_GROUPS}][0-9]{{3}}){{1,6}}"
        parts = re.fullmatch(
            f"(?=.*[0-9])({whole})(?:[{point}]([0-9]{{0,{places}}})0{{0,2}})?", digits
        )
        if parts and (places or not re.search(f"[{point}][0-9]{{3}}$", digits)):
            return sign * int(
                re.sub("[^0-9]", "", parts[1]) + (parts[2] or "").ljust(places, "0") or 0
            )
    kind = f"a number with at most {places} decimal places" if places else "a whole number"
    raise ValueError(f"must be {kind}")


def write_number(number: int, places: int, trim: bool = False) -> str:
    """In a form that `read_number` cannot mistake."""
    whole, part = divmod(abs(number), 10**places)
    fraction = f"{part:0{places}}" if places else ""
    fraction = fraction.rstrip("0") if trim else fraction
    doubtful = 0 < whole < 1000 and len(fraction) == 3
    return "-" * (number < 0) + "0" * doubtful + str(whole) + f".{fraction}" * bool(fraction)
