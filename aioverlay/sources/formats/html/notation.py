"""What is shown by position, written on one line: formulas, raised and lowered text, and the numbers of lists."""

import re

_CURRENCY = "$€£¥₹"
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5}
_ROMAN |= {"iv": 4, "i": 1}
_FORMS = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "mover": "{}^{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}


def formula(tag: str, parts: list[str]) -> str:
    """A MathML element, given its children's text."""
    if (form := _FORMS.get(tag)) and form.count("{}") == len(parts):
        return form.format(*map(_grouped, parts))
    if tag == "mtable":
        return f"[{'; '.join(parts)}]"
    if tag in ("mtr", "mfenced"):
        return ", ".join(parts) if tag == "mtr" else f"({', '.join(parts)})"
    pieces = [""]
    for part in filter(None, parts):  # 2 and 3/4 must not read as 23/4.
        pieces.append(
            f" {part}" if pieces[-1][-1:].isalnum() and part[0].isalnum() and _apart(pieces[-1], part) else part
        )
    return f"√{_grouped(''.join(pieces))}" if tag == "msqrt" else "".join(pieces)


def _apart(before: str, after: str) -> bool:
    return after[0].isdigit() or len(after) > 1 or not (before.strip().isdigit() or len(before.strip()) == 1)


def _grouped(text: str) -> str:
    return text if len(text) < 2 or re.fullmatch(r"[-−]?[\w.]+|\([^()]*\)", text) else f"({text})"


def raised(before: str, text: str, is_link: bool) -> str:
    """A <sup> that follows `before`: a footnote's mark, cents, an exponent, or an ending as in 1st."""
    if not (mark := text.strip()) or mark[0] in "[(" or not before[-1:].strip():
        return text
    if is_link:
        return f"[{mark}]"
    if re.fullmatch(r"\d\d", mark) and re.search(rf"[{_CURRENCY}] ?\d[\d,]*\.?$", before):
        return mark if before.endswith(".") else f".{mark}"
    if re.match(r"[-−–+]?\d", mark) and before[-1] in '.,;:!?”"':
        return f"[{mark}]"
    is_exponent = re.search(r"\d", mark) or mark in ("i", "k", "n", "x", "y")
    return f"^{_grouped(mark)}" if is_exponent and mark[0] not in ".," else text


def lowered(before: str, text: str) -> str:
    """A <sub> that follows `before`. H2O reads rightly as it is, but 1011 in base 2 does not."""
    runs_on = before[-1:].isalnum() and text[:1].isalnum() and before[-1].isdigit() >= text[0].isdigit()
    return f"_{_grouped(text)}" if runs_on else text


def numeral(number: int, kind: str) -> str:
    """A list item's number, in the kind that <ol type> names."""
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    text = ""
    if kind in "aA":
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text.upper() if kind.isupper() else text
