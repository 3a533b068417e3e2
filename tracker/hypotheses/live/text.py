"""Compare a page's texts as a reader would, whatever is retyped or changes by itself."""

import re

_NAME_SEPARATOR = re.compile(r" (?:[-–—|·•»/]|::) ")
_AMOUNT = r"\d+(?:[.,\s]\d+)*"
_CURRENCY = r"(?:[$€£¥₽₴₸₹]|(?<![^\W\d])(?:usd|eur|gbp|rub|chf|kr|zł|руб\w*|р\.|грн)(?![^\W\d]))"
_PRICE = re.compile(rf"{_CURRENCY}\s?{_AMOUNT}|{_AMOUNT}\s?{_CURRENCY}", re.IGNORECASE)
_NO_YEAR = re.compile(rf"(?<!\d)(?!20\d\d(?!\d)){_AMOUNT}")


def wording(text: object) -> str:
    """The same whatever its prices, counts and ratings. A year is typed by a person, so it stays."""
    return _NO_YEAR.sub("#", _PRICE.sub("#", str(text or "")))


def words(text: object) -> str:
    """People retype quotes, dashes and capitals in their own way, and the price may have moved since."""
    return " ".join(["", *re.findall(r"\w+", _PRICE.sub(" 0 ", str(text or "")).casefold()), ""])


def is_text(value: object, text: str | None) -> bool:
    """Whether a page shows just that text, give or take the site's name before or after it."""
    parts = _NAME_SEPARATOR.split(str(value or ""))
    return bool(text) and words(text) in (words(" ".join(each)) for each in (parts, parts[1:], parts[:-1]))
